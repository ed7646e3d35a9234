package web

import (
	"fmt"
	"html/template"
	"io/fs"
	"net/url"
	"path"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/present/wording"
	"github.com/gridbroker/gridbroker/units"
)

func parsePages() map[string]*template.Template {
	layout := template.Must(template.New("layout.html").Funcs(template.FuncMap{
		"count": wording.Count, "number": wording.Number, "rough": wording.Rough, "fixed": wording.Fixed, "state": wording.State, "taskCounts": wording.TaskCounts,
		"chance": wording.Chance, "standing": wording.ClassAndAdmission, "expectsEnd": wording.ExpectsEnd, "deadlineVerdict": wording.DeadlineVerdict,
		"percent": wording.Percent, "decimal": units.FormatDecimal, "costRange": wording.CostRange, "timeRange": wording.TimeRange,
		"moment":   func(at time.Time) string { return wording.Moment(at, time.Now()) },
		"stamp":    func(at time.Time) string { return at.Local().Format("2006-01-02 15:04:05") },
		"duration": func(s units.Seconds) string { return units.FormatDuration(s.Duration()) },
		"short":    shortened, "sentence": sentence, "plain": plainText, "path": pathOf, "join": strings.Join,
		"used":       func(s api.Status) units.Credits { return s.Spent + s.Accrued },
		"tasksMeter": tasksMeter, "moneyMeter": moneyMeter, "timeMeter": timeMeter,
	}).ParseFS(content, "templates/layout.html", "templates/parts/*.html"))
	pages := map[string]*template.Template{}
	files, _ := fs.Glob(content, "templates/*.html")
	for _, file := range files {
		pages[strings.TrimSuffix(path.Base(file), ".html")] = template.Must(template.Must(layout.Clone()).ParseFS(content, file))
	}
	return pages
}

// shortened keeps a cell of a table from taking the page.
func shortened(text string) string {
	const most = 80
	if short := fmt.Sprintf("%.*s", most, text); short != text {
		return short + "…"
	}
	return text
}

// sentence makes a message ready to read. It may quote a task's stderr, colour codes and all.
func sentence(text string) string {
	text = plainText(text)
	first, size := utf8.DecodeRuneInString(text)
	if text == "" {
		return ""
	}
	return string(unicode.ToUpper(first)) + text[size:]
}

// pathOf escapes each part of a path.
func pathOf(parts ...string) (joined string) {
	for _, part := range strings.Split(strings.Join(parts, "/"), "/") {
		joined += "/" + url.PathEscape(part)
	}
	return joined
}

func applicationPath(id string) string { return pathOf("applications", id) }
