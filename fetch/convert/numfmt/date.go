package numfmt

import (
	"fmt"
	"math"
	"strings"
	"time"
)

// formatDate formats days, a serial date, or a duration if s has an elapsed-time token.
func (s *section) formatDate(days float64, isDate1904 bool) string {
	const lastDay = 2958465                                                                        // the serial number of 31 December 9999
	if days < 0 && s.findTokenIndex("[h]", "[hh]", "[m]", "[mm]", "[s]", "[ss]") < len(s.tokens) { // days is a negative duration
		return "-" + s.formatDate(-days, isDate1904)
	}
	if days < 0 || days >= lastDay+1 {
		return formatGeneral(days)
	}
	unit := time.Second
	for i := s.findTokenIndex(".") + 1; i < len(s.tokens) && s.tokens[i].symbol == "0" && unit > time.Millisecond; i++ {
		unit /= 10
	}
	milliseconds := int64(math.Round(days*float64(24*time.Hour/unit))) * unit.Milliseconds()
	epoch := time.Date(1899, 12, 30, 0, 0, 0, 0, time.UTC)
	if isDate1904 {
		epoch = epoch.AddDate(4, 0, 2)
	} else if days < 60 { // Excel treats 1900 as a leap year
		epoch = epoch.AddDate(0, 0, 1)
	}
	timestamp := time.UnixMilli(epoch.UnixMilli() + milliseconds).UTC()
	decimals := fmt.Sprintf("%03d", milliseconds%1000)
	var output strings.Builder
	for i, t := range s.tokens {
		switch {
		case t.symbol == "":
			output.WriteString(t.literal)
		case t.symbol == "0" && decimals != "":
			output.WriteByte(decimals[0])
			decimals = decimals[1:]
		case t.symbol[0] == '[':
			seconds := [...]int64{3600, 60, 1}[strings.IndexByte("hms", t.symbol[1])]
			fmt.Fprintf(&output, "%0*d", len(t.symbol)-2, milliseconds/1000/seconds)
		default:
			output.WriteString(s.formatDatePart(i, timestamp))
		}
	}
	return output.String()
}

func (s *section) formatDatePart(i int, timestamp time.Time) string {
	symbol := s.tokens[i].symbol
	formatInteger := func(value int) string { return fmt.Sprintf("%0*d", min(len(symbol), 2), value) }
	formatBySymbolLength := func(layouts ...string) string { return timestamp.Format(layouts[min(len(symbol), len(layouts))-1]) }
	switch letter := symbol[0]; {
	case symbol == "am/pm":
		return timestamp.Format("PM")
	case symbol == "a/p":
		return timestamp.Format("PM")[:1]
	case letter == 'y':
		return formatBySymbolLength("06", "06", "2006")
	case letter == 'd':
		return formatBySymbolLength("2", "02", "Mon", "Monday")
	case letter == 'h' && (s.hasSymbol("am/pm") || s.hasSymbol("a/p")):
		return formatBySymbolLength("3", "03")
	case letter == 'h':
		return formatInteger(timestamp.Hour())
	case letter == 's':
		return formatInteger(timestamp.Second())
	case letter == 'm' && len(symbol) <= 2 && (s.findAdjacentUnit(i, -1) == 'h' || s.findAdjacentUnit(i, 1) == 's'):
		return formatInteger(timestamp.Minute())
	case symbol == "mmmmm":
		return timestamp.Format("Jan")[:1]
	case letter == 'm':
		return formatBySymbolLength("1", "01", "Jan", "January")
	}
	return symbol
}

// findAdjacentUnit returns the letter of the date or time token nearest to token i in direction. It distinguishes
// minutes from months.
func (s *section) findAdjacentUnit(i, direction int) byte {
	for i += direction; i >= 0 && i < len(s.tokens); i += direction {
		if unit := strings.TrimPrefix(s.tokens[i].symbol, "["); unit != "" && strings.Contains("ymdhs", unit[:1]) {
			return unit[0]
		}
	}
	return 0
}
