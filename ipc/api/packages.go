package api

// MethodPackage is the Method of a file of a package: installed, or downloaded from its registry.
const MethodPackage Method = "package"

// MaxPackages limits an ExploreRequest's Packages.
const MaxPackages = 8

// PackageVariables are the environment variables that locate package managers' files and registries.
var PackageVariables = []string{
	"CARGO_HOME", "CONDA_PREFIX", "GOENV", "GOMODCACHE", "GONOPROXY", "GOPATH", "GOPRIVATE", "GOPROXY", "GOROOT",
	"GOTOOLCHAIN", "GOWORK", "NPM_CONFIG_REGISTRY", "NPM_CONFIG_USERCONFIG", "PIP_CONFIG_FILE", "PIP_EXTRA_INDEX_URL",
	"PIP_INDEX_URL", "POETRY_CACHE_DIR", "POETRY_VIRTUALENVS_PATH", "UV_DEFAULT_INDEX", "UV_EXTRA_INDEX_URL", "UV_INDEX",
	"UV_INDEX_URL", "UV_PROJECT_ENVIRONMENT", "VIRTUAL_ENV", "YARN_CACHE_FOLDER", "YARN_NPM_REGISTRY_SERVER",
	"YARN_REGISTRY", "npm_config_registry",
}
