package terms

import (
	"strings"
	"testing"
)

func TestExtractReturnsStemmedTerms(t *testing.T) {
	for text, expected := range map[string]string{
		"The connections were closing":   "connect close",
		"keepAliveTimeout":               "keep aliv timeout keepalivetimeout",
		`max\_idle MAX_IDLE max-idle`:    "max idl maxidl max idl maxidl max idl maxidl",
		"http.Transport":                 "http transport httptransport",
		"HTTPServer URLs":                "http server httpserver url",
		"C++, C# and -S":                 "c c+ c c# -S",
		"Go 1.26":                        "go 1 26 1.26",
		"Café":                           "cafe",
		"[label](https://example.com/x)": "label",
		"handlers[k](event)":             "handler k event",
		"超时设置":                           "超 超时 时 时设 设 设置 置",
	} {
		if actual := strings.Join(Extract(text), " "); actual != expected {
			t.Errorf("Extract(%q) = %q, expected %q", text, actual, expected)
		}
	}
}
