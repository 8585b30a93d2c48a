package markdown

import "testing"

func TestCloseFenceAddsOnlyMissingFence(t *testing.T) {
	for source, suffix := range map[string]string{
		"a\n\n````go\nb\n```": "\n````", "- ```\n  b": "\n  ```", "```": "\n```", "```\nb\n```": "", "a ``` b": "",
	} {
		if actual := CloseFence(source); actual != source+suffix {
			t.Errorf("CloseFence(%q) = %q, expected the suffix %q", source, actual, suffix)
		}
	}
}
