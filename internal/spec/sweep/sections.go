package sweep

import (
	"fmt"
	"slices"
	"strings"

	"github.com/gridbroker/gridbroker/internal/base/lazy"
	"github.com/gridbroker/gridbroker/internal/base/textfile"
)

const maxSections = 100

// sectionLine matches a line such as [Data], which a spreadsheet may have quoted and padded.
var sectionLine = lazy.Regexp(`^"?(\[\pL[\pL\d_ -]*\])"?[,;\t| ]*(?:[\r\n]|$)`)

// A section is the text under a line such as [Data], as in a sequencer's sample sheet.
type section struct {
	name string
	rows scanner
}

func (s section) isData() bool { return strings.EqualFold(s.name, "[Data]") }

// cutSections gives the sections of a file that starts with one, or that has
// [Data]. In any other file, a word in brackets is a value.
func cutSections(file scanner) (sections []section) {
	if !strings.Contains(file.rest, "[") {
		return nil
	}
	startsWithOne, hasText := false, false
	for lines := file; lines.rest != "" && len(sections) <= maxSections; lines.line++ {
		start := lines.rest
		line := lines.cutBefore(noMark)
		lines.rest = lines.rest[min(1, len(lines.rest)):]
		var match []string
		if strings.HasSuffix(strings.TrimRight(line, marks+`" `), "]") {
			match = sectionLine().FindStringSubmatch(line)
		}
		if match != nil {
			if len(sections) > 0 {
				previous := &sections[len(sections)-1].rows
				previous.rest = previous.rest[:len(previous.rest)-len(start)]
			}
			sections = append(sections, section{match[1], scanner{rest: lines.rest, line: lines.line + 1}})
			startsWithOne = startsWithOne || !hasText
		}
		hasText = hasText || strings.Trim(line, marks+" ") != "" && !isComment(line)
	}
	if startsWithOne || slices.ContainsFunc(sections, section.isData) {
		return sections
	}
	return nil
}

// chooseSection gives the text that holds the tasks: the section with most of
// the wanted names, [Data] among equals, or else the whole of a file without sections.
func chooseSection(path string, file scanner, candidates string, wanted []string) (rows scanner, notes []string, err error) {
	sections := cutSections(file)
	if len(sections) > maxSections {
		return file, nil, textfile.Errorf(path, sections[maxSections].rows.line-1, "the file has more than the limit of %d sections; keep the one with the tasks", maxSections)
	}
	var best []section
	most := 0
	for _, s := range sections {
		l, found := findLayout(s.rows, candidates, wanted)
		if found && l.matches > most {
			best, most = nil, l.matches
		}
		if found && l.matches == most {
			best = append(best, s)
		}
	}
	if slices.ContainsFunc(best, section.isData) {
		best = slices.DeleteFunc(best, func(s section) bool { return !s.isData() })
	}
	switch len(best) {
	case 0:
		return file, nil, nil
	case 1:
		return best[0].rows, []string{fmt.Sprintf("%s: the tasks are those of the section %.40s", path, best[0].name)}, nil
	}
	return file, nil, textfile.Errorf(path, best[1].rows.line-1,
		"the tasks could be those of %.40s or of %.40s; delete one of these sections, or use a column that only one has", best[0].name, best[1].name)
}
