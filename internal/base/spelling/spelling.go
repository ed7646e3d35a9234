package spelling

import (
	"fmt"
	"strings"

	"golang.org/x/text/unicode/norm"
)

const (
	// maxListed is how many known names a suggestion shows. Every list of keys fits; one of a user's nodes may not.
	maxListed = 64
	fewListed = 8
	// maxTypos is the largest edit distance at which a name is still suggested.
	maxTypos = 3
)

// Tidy removes the padding of a name, and makes each run of white space in it one space.
func Tidy(name string) string { return strings.Join(strings.Fields(name), " ") }

// Fold gives the same text for names that differ only in case, in padding or
// in the way that their accents are encoded.
func Fold(name string) string { return strings.ToLower(norm.NFC.String(Tidy(name))) }

// Nearest gives the known name that is within a few typos of name, and whether there is one.
func Nearest(name string, known []string) (nearest string, found bool) {
	typed := []rune(Fold(name))
	fewest := maxTypos + 1
	for _, candidate := range known {
		meant := []rune(Fold(candidate))
		// Typing only a key's first word, such as "cores" for "cores_per_node", counts as one typo.
		if fewest > 1 && strings.HasPrefix(string(meant), string(typed)+"_") {
			nearest, found, fewest = candidate, true, 1
		}
		longer, shorter := max(len(typed), len(meant)), min(len(typed), len(meant))
		if longer-shorter >= fewest {
			continue
		}
		if typos := distance(typed, meant); typos < fewest && typos <= longer/2 {
			nearest, found, fewest = candidate, true, typos
		}
	}
	return nearest, found
}

// Suggest ends a message about an unknown name: it offers the nearest known
// name, or else lists them. Each is written with format, such as "%q".
func Suggest(name string, known []string, format string) string {
	if nearest, found := Nearest(name, known); found {
		return "did you mean " + fmt.Sprintf(format, nearest) + "?"
	}
	var shown []string
	for _, candidate := range known[:min(len(known), maxListed)] {
		shown = append(shown, fmt.Sprintf(format, candidate))
	}
	if len(known) > maxListed {
		return fmt.Sprintf("there are %d to choose from, of which the first are %s", len(known), strings.Join(shown[:fewListed], ", "))
	}
	return "choose from " + strings.Join(shown, ", ")
}

// distance counts the insertions, deletions, replacements and swaps of
// neighbours that turn a into b.
func distance(a, b []rune) int {
	older, previous, row := make([]int, len(b)+1), make([]int, len(b)+1), make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := 1; i <= len(a); i++ {
		older, previous, row = previous, row, older
		row[0] = i
		for j := 1; j <= len(b); j++ {
			row[j] = min(previous[j], row[j-1], previous[j-1]) + 1
			if a[i-1] == b[j-1] {
				row[j] = min(row[j], previous[j-1])
			}
			if i > 1 && j > 1 && a[i-1] == b[j-2] && a[i-2] == b[j-1] {
				row[j] = min(row[j], older[j-2]+1)
			}
		}
	}
	return row[len(b)]
}
