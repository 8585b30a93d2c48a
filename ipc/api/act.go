package api

// Act opens a page or continues a session, and runs steps on it. It must not be repeated after an unknown outcome.
var Act = newPostEndpoint[ActRequest, ActReply]("/v1/act",
	"Click, fill and press keys on a dev server's page, and see what changed")

// ActText is Act with the reply formatted as text, for extensions.
var ActText = newPostEndpoint[ActRequest, ActTextReply]("/v1/act/text", "Act, as text and images for a model")

// MaxActSteps is the maximum length of ActRequest.Steps.
const MaxActSteps = 50

// Action is the operation of a Step.
type Action string

// The values of Action.
const (
	ActionClick  Action = "click"
	ActionFill   Action = "fill"
	ActionSelect Action = "select"
	ActionPress  Action = "press"
	ActionWait   Action = "wait"
)

// Actions lists the values of Action.
var Actions = []Action{ActionClick, ActionFill, ActionSelect, ActionPress, ActionWait}

// Step is one action on a page.
type Step struct {
	Action Action `json:"action" jsonschema:"click, fill, select, press or wait"`
	Target string `json:"target,omitempty" jsonschema:"a reference from content, such as e3, or a control's label or text"`
	Value  string `json:"value,omitempty" jsonschema:"the text, option or key; for click, a dialog's response or dismiss; for wait, gone or a duration"`
}

// ActRequest opens the page at URL or continues Session, and lists the Steps to run on it.
type ActRequest struct {
	Common
	URL        string `json:"url,omitempty" jsonschema:"the page to open: in a new session, unless session is given"`
	Session    string `json:"session,omitempty" jsonschema:"the session to continue, from an earlier reply"`
	Steps      []Step `json:"steps,omitempty" jsonschema:"run in order, up to the first that fails; with none, the whole page is returned"`
	Screenshot bool   `json:"screenshot,omitempty" jsonschema:"also return a screenshot of the viewport"`
	Close      bool   `json:"close,omitempty" jsonschema:"end the session after the steps"`

	MaxChars      *int `json:"maxChars,omitempty" jsonschema:"maximum characters of content: 7000 by default, 0 for no limit"`
	Offset        int  `json:"offset,omitempty" jsonschema:"continue the whole page from an earlier reply's nextOffset"`
	EndWithClient bool `json:"endWithClient,omitempty" jsonschema:"end the session when the calling process exits"`
}

// ActReply is the reply to Act. A failed step is reported in FailedStep and not as an error, because the session
// remains open.
type ActReply struct {
	Session      string       `json:"session" jsonschema:"empty once the session has ended"`
	URL          string       `json:"url"`
	Title        string       `json:"title"`
	Content      string       `json:"content" jsonschema:"Markdown with a reference for each control, or the changed lines if diff is true"`
	Diff         bool         `json:"diff,omitempty" jsonschema:"content has only the lines that were added (+) or removed (-) since the last reply"`
	SameLocation bool         `json:"sameLocation,omitempty" jsonschema:"diff is true, and url and title equal those of the last reply"`
	NextOffset   int          `json:"nextOffset,omitempty" jsonschema:"the offset of the next part; absent unless the whole page was truncated"`
	Console      List[string] `json:"console" jsonschema:"messages, exceptions, dialogs and failed requests since the last reply"`
	Images       List[Image]  `json:"images"`
	Caveats      List[string] `json:"caveats"`
	FailedStep   int          `json:"failedStep,omitempty" jsonschema:"the number, from 1, of the step that failed; the first caveat has the reason"`
}

// ActTextReply is an ActReply formatted as text for a model, with its screenshots.
type ActTextReply struct {
	Model      string  `json:"model" jsonschema:"the reply as text, marked as untrusted"`
	Images     []Image `json:"images,omitempty"`
	FailedStep int     `json:"failedStep,omitempty"`
}
