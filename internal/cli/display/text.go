package display

import (
	"strconv"
	"strings"
	"time"

	"github.com/gridbroker/gridbroker/internal/base/spelling"
	"github.com/gridbroker/gridbroker/units"
)

// Line escapes control characters, so that a user's text cannot send commands to a terminal.
func Line(text string) string { return escape(text, "") }

// Text is like Line, but keeps line breaks and tabs.
func Text(text string) string { return escape(text, "\n\t") }

func escape(text, keep string) string {
	var safe strings.Builder
	for _, r := range text {
		if !spelling.IsUnsafe(r) || strings.ContainsRune(keep, r) {
			safe.WriteRune(r)
		} else {
			safe.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		}
	}
	return safe.String()
}

// Credits gives an exact amount with its unit.
func Credits(amount units.Credits) string {
	if amount == units.Credit {
		return "1 credit"
	}
	return amount.String() + " credits"
}

func seconds(s units.Seconds) string { return units.FormatDuration(s.Duration()) }

// timestamp formats a time for a column, in the time zone of now.
func timestamp(at, now time.Time) string { return at.In(now.Location()).Format("2006-01-02 15:04 MST") }

// paragraphs joins the parts that are not empty, with a blank line between them.
func paragraphs(parts ...string) string {
	var kept []string
	for _, part := range parts {
		if part != "" {
			kept = append(kept, strings.TrimRight(part, "\n")+"\n")
		}
	}
	return strings.Join(kept, "\n")
}
