// scripts/node-clients runs ESLint from the top of the repository, so the patterns start there.
import js from "@eslint/js";
import vue from "eslint-plugin-vue";
import typescript from "typescript-eslint";

export default [
  js.configs.recommended,
  ...typescript.configs.recommended,
  ...typescript.configs.recommendedTypeCheckedOnly.map((config) => ({ ...config, files: ["ipc/**/*.ts"] })),
  {
    files: ["ipc/**/*.ts"],
    languageOptions: { parserOptions: { project: "tsconfig.json", tsconfigRootDir: import.meta.dirname } },
  },
  // These scripts share one scope, which only the type checker sees.
  { files: ["headless/**/*.js"], rules: { "no-undef": "off", "@typescript-eslint/no-unused-vars": ["error", { vars: "local", argsIgnorePattern: "^_" }] },
    languageOptions: { sourceType: "script" } },
  // The apps of the actions benchmark run in a browser.
  ...vue.configs["flat/essential"].map((config) => ({ ...config, files: ["**/*.vue"] })),
  {
    files: ["scripts/bench/actions/testdata/**/*.{js,jsx}"],
    languageOptions: { globals: { document: "readonly", fetch: "readonly", FormData: "readonly" } },
  },
  { files: ["**/*.ts"], rules: { "@typescript-eslint/explicit-function-return-type": ["error", { allowExpressions: true }] } },
];
