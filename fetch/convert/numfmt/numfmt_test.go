package numfmt

import (
	"strconv"
	"strings"
	"testing"
)

func TestFormatNumber(t *testing.T) {
	t.Parallel()
	for _, c := range [][3]string{
		{"", "0.30000000000000004", "0.3"},
		{"General", "-1E-3", "-0.001"},
		{`General" kg"`, "12345678901234", "12345678901234 kg"},
		{"@", "7", "7"},
		{"0", "2.5", "3"},
		{"0.00", "1.005", "1.01"},
		{"0.00", "-0.001", "0.00"},
		{"#.##", "0.5", ".5"},
		{"0.0#", "2", "2.0"},
		{"00000", "501", "00501"},
		{"#,##0", "-1234567.8", "-1,234,568"},
		{`0.0,," M"`, "12345678", "12.3 M"},
		{"0.0%", "0.256", "25.6%"},
		{"0.00E+00", "0.000123456", "1.23E-04"},
		{"0.00E+00", "9.999", "1.00E+01"},
		{"##0.0E+0", "12345", "12.3E+3"},
		{"(000) 000-0000", "5551234567", "(555) 123-4567"},
		{`#,##0.00\ [$€-407];[Red]\-#,##0.00\ [$€-407]`, "-5", "-5.00 €"},
		{`_("$"* #,##0.00_);_("$"* \(#,##0.00\);_("$"* "-"??_);_(@_)`, "-1234.5", "$(1,234.50)"},
		{`_("$"* #,##0.00_);_("$"* \(#,##0.00\);_("$"* "-"??_);_(@_)`, "0", "$-"},
		{`"yes";"yes";"no"`, "0", "no"},
		{";;;", "5", ""},
		{`[>=1000]0.0,"k";0`, "1500", "1.5k"},
		{`[>=1000]0.0,"k";0`, "-15", "-15"},
		{"# ?/?", "1.5", "1 1/2"},
		{"# ??/??", "0.3125", "5/16"},
		{"# ?/8", "3", "3"},
		{"?/10", "1.2", "12/10"},
		{LookupBuiltin(14), "45351", "2024-02-29"},
		{"yyyy-mm-dd", "1", "1900-01-01"},
		{"[$-409]dddd, mmmm d, yy", "45351", "Thursday, February 29, 24"},
		{"m/d/yyyy h:mm AM/PM", "45351.5423", "2/29/2024 1:00 PM"},
		{"HH:MM:SS", "0.9999999", "00:00:00"},
		{"mm:ss.00", "0.00071238", "01:01.55"},
		{"[h]:mm", "1.5", "36:00"},
		{"[h]:mm", "-0.0625", "-1:30"},
		{"[h]:mm;-[h]:mm", "-0.0625", "-1:30"},
		{"yyyy", "-1", "-1"},
		{"0", "many", "many"},
		{"0.00;[Red]0.00", "-5", "-5.00"},
		{`"$"#,##0_);[Color10]"$"#,##0_)`, "-1200", "-$1,200"},
		{"[Red][<0]0%;0%", "-0.05", "-5%"},
		{"[Blue]0;0", "-5", "-5"},
		{"[h]:mm;[Red][h]:mm", "-0.0625", "-1:30"},
		{"0;[Red](0)", "-5", "(5)"},
		{`0;[Red]"▼"0`, "-5", "▼5"},
		{"0;0", "-5", "5"},
	} {
		if actual := Parse(c[0], false).FormatNumber(c[1]); actual != c[2] {
			t.Errorf("%s by %s is %q, expected %q", c[1], c[0], actual, c[2])
		}
	}
	if actual := Parse(LookupBuiltin(14), true).FormatNumber("0"); actual != "1904-01-01" {
		t.Errorf("the first day of the 1904 system is %s", actual)
	}
	if actual := Parse(`0;0;0;"<"@">"`, false).FormatText("a"); actual != "<a>" {
		t.Errorf("FormatText returned %q", actual)
	}
}

func TestFormatListNumber(t *testing.T) {
	t.Parallel()
	for format, expected := range map[string]string{
		"lowerLetter":                "b o aa aaaaa",
		"upperRoman":                 "II XV XXVII CV",
		"decimalZero":                "02 15 27 105",
		"001, 002, 003, ...":         "002 015 027 105",
		"chineseCounting":            "二 十五 二十七 一百零五",
		"chineseLegalSimplified":     "贰 壹拾伍 贰拾柒 壹佰零伍",
		"japaneseCounting":           "二 十五 二十七 百五",
		"ideographDigital":           "二 一五 二七 一〇五",
		"decimalEnclosedCircle":      "② ⑮ 27 105",
		"hebrew1":                    "ב טו כז קה",
		"ordinal":                    "2nd 15th 27th 105th",
		"ordinalText":                "Second Fifteenth Twenty-seventh One hundred fifth",
		"ideographZodiacTraditional": "乙丑 戊寅 庚寅 戊申",
		"koreanLegal":                "둘 15 27 105",
		"unknown":                    "2 15 27 105",
	} {
		var labels []string
		for _, number := range []int{2, 15, 27, 105} {
			labels = append(labels, FormatListNumber(number, format))
		}
		if actual := strings.Join(labels, " "); actual != expected {
			t.Errorf("%s: got %q, expected %q", format, actual, expected)
		}
	}
}

func FuzzFormatNumber(f *testing.F) {
	f.Add(`[<1]# ??/??;[$€]#,##0.0#E+0%;[h]:mm:ss.0 A/P;"a"@`, 1.5)
	f.Fuzz(func(t *testing.T, code string, value float64) {
		if actual := Parse(code, false).FormatNumber(strconv.FormatFloat(value, 'g', -1, 64)); len(actual) > 1000+5*len(code) {
			t.Fatalf("got %d bytes", len(actual))
		}
	})
}
