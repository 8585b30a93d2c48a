package api

// InstallModel downloads the ranking model. No other endpoint does.
var InstallModel = newPostEndpoint[Common, InstallModelReply]("/v1/model/install",
	"Download the model that ranks passages by meaning")

// InstallModelReply contains the name and path of the installed ranking model. Downloaded is false if it was already
// installed.
type InstallModelReply struct {
	Name       string   `json:"name" jsonschema:"the model's name on the hub"`
	Path       string   `json:"path"`
	Downloaded bool     `json:"downloaded" jsonschema:"false when an intact copy was already installed"`
	Caveats    []string `json:"caveats,omitempty"`
}
