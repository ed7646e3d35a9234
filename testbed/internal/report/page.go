package report

import (
	"bytes"
	_ "embed"
	"encoding/base64"
	"html/template"
	"slices"
	"strconv"
	"strings"

	"github.com/gridbroker/gridbroker/testbed/internal/study"
)

//go:embed page.html
var pageTemplate string

type page struct {
	Name, Description string
	// Shared are the settings that are the same in every configuration.
	Shared        []study.Setting
	Headline, All [][]string
	Sections      []pageSection
}

type pageSection struct {
	study.Section
	Images []image
}

type image struct {
	Kind   string
	Source template.URL
}

// newImage embeds a plot as an image, in which a browser runs and loads nothing.
func newImage(kind string, svg []byte) image {
	return image{kind, template.URL("data:image/svg+xml;base64," + base64.StdEncoding.EncodeToString(svg))}
}

func newPage(s study.Study, rows []study.Row) page {
	p := page{Name: s.Name, Description: s.Description, Headline: Headline(s, rows), All: overview(rows, func(string) bool { return true })}
	for i, setting := range rows[0].Settings {
		if !varies(rows, i) && setting.Value != nil {
			p.Shared = append(p.Shared, setting)
		}
	}
	return p
}

func (p page) render() ([]byte, error) {
	var html bytes.Buffer
	err := template.Must(template.New(PageFile).Parse(pageTemplate)).Execute(&html, p)
	return html.Bytes(), err
}

// Headline gives a header, and then each configuration's main figures, for people to read.
func Headline(s study.Study, rows []study.Row) [][]string {
	return overview(rows, func(key string) bool { return slices.Contains(s.Headline, key) })
}

func overview(rows []study.Row, wanted func(key string) bool) [][]string {
	lines := make([][]string, 1+len(rows))
	addColumn := func(title string, text func(study.Row) string) {
		lines[0] = append(lines[0], title)
		for i, row := range rows {
			lines[1+i] = append(lines[1+i], text(row))
		}
	}
	for i, setting := range rows[0].Settings {
		if varies(rows, i) {
			title := strings.ToUpper(setting.Key[:1]) + strings.ReplaceAll(setting.Key[1:], "_", " ")
			addColumn(title, func(row study.Row) string { return row.Settings[i].String() })
		}
	}
	addColumn("Seeds", func(row study.Row) string { return strconv.Itoa(len(row.Runs)) })
	for i, mean := range rows[0].Means {
		if wanted(mean.Key) {
			addColumn(mean.Label, func(row study.Row) string { return row.Means[i].WithMargin() })
		}
	}
	return lines
}

func varies(rows []study.Row, setting int) bool {
	return slices.ContainsFunc(rows, func(row study.Row) bool { return row.Settings[setting] != rows[0].Settings[setting] })
}
