import react from "@vitejs/plugin-react";
import vue from "@vitejs/plugin-vue";

// The API has a planted bug: it rejects every refund.
const api = {
  name: "api",
  configureServer(server) {
    server.middlewares.use("/api/login", (_request, response) => response.end("{}"));
    server.middlewares.use("/api/refund", (_request, response) => {
      response.statusCode = 422;
      response.setHeader("Content-Type", "application/json");
      response.end(JSON.stringify({ error: "currency is required" }));
    });
  },
};

export default {
  plugins: [react(), vue(), api],
  optimizeDeps: { entries: ["react/index.html", "vue/index.html"] },
  server: { warmup: { clientFiles: ["react/App.jsx", "vue/App.vue"] } },
};
