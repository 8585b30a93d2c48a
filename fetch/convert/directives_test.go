package convert

import "testing"

func TestFindBuildDirectiveVariants(t *testing.T) {
	t.Parallel()
	for source, expected := range map[string]bool{
		`<OptionsTable of="Client"></OptionsTable>`:               true,
		`<OptionsTable filter={(option) => option.isPublic} />`:   true,
		`<OptionsTable title="Options" rows={clientOptions} />`:   true,
		"<OptionsTable\n  of=\"Client\"\n/>":                      true,
		`{% partial file="options.md" /%}`:                        true,
		`{% data reusables.client.options %}`:                     true,
		`{{< options-table "client" >}}`:                          true,
		"{{< note >}}\nText.\n{{< /note >}}":                      false,
		"<Note>\nText.\n</Note>":                                  false,
		`<Card title="Options" href="/options" icon={<Cog />} />`: false,
		"```jsx\n<OptionsTable></OptionsTable>\n```":              false,
		`{{#include ../options.md}}`:                              true,
		`[!INCLUDE [options](../includes/options.md)]`:            true,
		`:::code language="go" source="client.go":::`:             true,
		`{!docs/options.md!}`:                                     true,
		`<options-table of="Client" />`:                           true,
		`{options.map((option) => <Row {...option} />)}`:          true,
		"The default is <DefaultValue of={retryLimit} />.":        true,
		"- <Reference name=\"retryLimit\" />":                     true,
		"Write `<Reference name=\"a\" />` in a page.":             false,
		"Click <SettingsIcon /> to open it.":                      false,
		`{% if version == 2 %}`:                                   false,
	} {
		if actual := findBuildDirective("Text.\n\n" + source + "\n"); (actual != "") != expected {
			t.Errorf("findBuildDirective(%q) = %q, expected a match to be %t", source, actual, expected)
		}
	}
}
