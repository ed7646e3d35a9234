package display

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/dustin/go-humanize"

	"github.com/gridbroker/gridbroker/units"
)

// Line escapes whatever a terminal would obey rather than show.
func Line(text string) string { return escape(text, "") }

// Text is Line for text whose line breaks and tabs are meant.
func Text(text string) string { return escape(text, "\n\t") }

func escape(text, keep string) string {
	var safe strings.Builder
	for _, r := range text {
		if unicode.IsGraphic(r) || strings.ContainsRune(keep, r) {
			safe.WriteRune(r)
		} else {
			safe.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		}
	}
	return safe.String()
}

// Count gives "1 task" or "1,200 tasks".
func Count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return number(n) + " " + noun
}

func number(n int) string { return humanize.Comma(int64(n)) }

// Credits gives an exact amount with its unit.
func Credits(amount units.Credits) string {
	if amount == units.Credit {
		return "1 credit"
	}
	return amount.String() + " credits"
}

// rough gives an amount that is still a forecast, to three digits or a hundredth.
func rough(amount units.Credits) string {
	step := units.MicroCredit
	for step < units.Credit/100 && amount/step >= 1000 {
		step *= 10
	}
	if amount > math.MaxInt64-step {
		return amount.String()
	}
	return ((amount + step/2) / step * step).String()
}

// billed gives an exact amount with all its decimals, so that a column lines up.
func billed(amount units.Credits) string {
	whole, decimals, _ := strings.Cut(amount.String(), ".")
	return whole + "." + decimals + strings.Repeat("0", 6-len(decimals))
}

func seconds(s units.Seconds) string { return units.FormatDuration(s.Duration()) }

// Moment gives a time in the zone of now, with that zone, and how far off it is.
func Moment(at, now time.Time) string {
	distance := "in " + units.FormatDuration(at.Sub(now))
	if at.Before(now) {
		distance = units.FormatDuration(now.Sub(at)) + " ago"
	}
	return fmt.Sprintf("%s (%s)", at.In(now.Location()).Format("Mon 2006-01-02 15:04:05 MST"), distance)
}

// stamp gives a time for a column, in the zone of now.
func stamp(at, now time.Time) string { return at.In(now.Location()).Format("2006-01-02 15:04 MST") }

// paragraphs sets apart, by an empty line, those parts that are not empty.
func paragraphs(parts ...string) string {
	var kept []string
	for _, part := range parts {
		if part != "" {
			kept = append(kept, strings.TrimRight(part, "\n")+"\n")
		}
	}
	return strings.Join(kept, "\n")
}
