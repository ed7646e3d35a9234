package report

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/gridbroker/gridbroker/internal/base/outfile"
	"github.com/gridbroker/gridbroker/testbed/internal/study"
)

// The files that every report has.
const (
	SummaryFile = "summary.json"
	PageFile    = "report.html"
	meansFile   = "summary.csv"
	runsFile    = "runs.csv"
)

// Report is the content of each file, by its name.
type Report map[string][]byte

// sectionFile matches the names that New gives to the plots and tables of sections.
var sectionFile = regexp.MustCompile(`^section-\d+-([a-z]+\.svg|table\.csv)$`)

// New makes the report of a study that has run.
func New(s study.Study, rows []study.Row) (Report, error) {
	r := Report{meansFile: meansTable(rows), runsFile: runsTable(rows)}
	p := newPage(s, rows)
	for i, section := range sections(s, rows) {
		shown := pageSection{Section: section}
		for _, picture := range section.Pictures {
			svg, err := picture.Image("svg")
			if err != nil {
				return nil, err
			}
			r[fmt.Sprintf("section-%02d-%s.svg", i+1, picture.Kind)] = svg
			shown.Images = append(shown.Images, newImage(picture.Kind, svg))
		}
		if section.Table != nil {
			r[fmt.Sprintf("section-%02d-table.csv", i+1)] = textTable(section.Table)
		}
		p.Sections = append(p.Sections, shown)
	}
	var err error
	if r[PageFile], err = p.render(); err != nil {
		return nil, err
	}
	r[SummaryFile], err = summary(rows)
	return r, err
}

func sections(s study.Study, rows []study.Row) (all []study.Section) {
	if s.Trends != nil {
		all = s.Trends(rows)
	}
	if s.Sections != nil {
		all = append(all, s.Sections()...)
	}
	return all
}

func summary(rows []study.Row) ([]byte, error) {
	objects := make([]map[string]any, len(rows))
	for i, row := range rows {
		margins := map[string]*float64{}
		objects[i] = map[string]any{"seeds": len(row.Runs), "ci95": margins}
		for _, setting := range row.Settings {
			objects[i][setting.Key] = setting.Value
		}
		for _, mean := range row.Means {
			objects[i][mean.Key], margins[mean.Key] = mean.Value, mean.Margin
		}
	}
	document, err := json.MarshalIndent(map[string]any{"rows": objects}, "", "  ")
	return append(document, '\n'), err
}

// Save writes the report and a study's own files in a folder that exists, in place of any earlier ones. Other files stay.
func (r Report) Save(ctx context.Context, dir string, s study.Study) error {
	var files []outfile.File
	if s.Files != nil {
		files = s.Files()
	}
	for _, name := range slices.Sorted(maps.Keys(r)) {
		files = append(files, outfile.Bytes(name, r[name]))
	}
	for i := range files {
		files[i].Path = filepath.Join(dir, files[i].Path)
	}
	if err := outfile.Write(ctx, files...); err != nil {
		return err
	}
	entries, err := os.ReadDir(dir)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		if name := entry.Name(); r[name] == nil && sectionFile.MatchString(name) {
			if err := os.Remove(filepath.Join(dir, name)); err != nil {
				return err
			}
		}
	}
	return nil
}
