package gridbroker_test

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
)

var (
	fencedCode = regexp.MustCompile("(?ms)^ *```.*?^ *```")
	inlineCode = regexp.MustCompile("`[^`\n]*`")
	heading    = regexp.MustCompile(`(?m)^#{1,6} +(.*?) *$`)
	// linkTarget finds where a link or an image leads: inline, in a reference's definition, or in HTML.
	linkTarget = regexp.MustCompile(`\]\(([^)\s]+)[^)]*\)|(?m:^\[[^]\n]+\]: +(\S+))|<(?:a|img|source) [^>]*(?:href|src|srcset)="([^"]+)"`)
	otherHost  = regexp.MustCompile(`^[a-z]+:`)
	// notInAnchor is what GitHub drops from a heading to make its anchor.
	notInAnchor = regexp.MustCompile(`\]\([^)]*\)|[^\pL\pN _-]`)
	pageMention = regexp.MustCompile(`\bdocs/[\w-]+\.md(#[\w-]+)?`)
)

// textFiles reads a tree's text files, apart from test data and what git or a build has put there.
func textFiles(t *testing.T, tree fs.FS) map[string]string {
	kinds := []string{".md", ".go", ".py", ".yaml", ".json", ".toml", ".html", ".js", ".sh", ".service", ""}
	texts := map[string]string{}
	err := fs.WalkDir(tree, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return unlessGone(err)
		}
		hidden := strings.HasPrefix(entry.Name(), ".") && name != "." && name != ".ci"
		if entry.IsDir() && (hidden || entry.Name() == "testdata" || name == "dist") {
			return fs.SkipDir
		}
		if !entry.Type().IsRegular() || !slices.Contains(kinds, path.Ext(name)) {
			return nil
		}
		content, err := fs.ReadFile(tree, name)
		if !slices.Contains(content, 0) {
			texts[name] = string(content)
		}
		return unlessGone(err)
	})
	if err != nil {
		t.Fatal(err)
	}
	return texts
}

// unlessGone forgives a file that went during the walk, as the caches of other tests' tools may.
func unlessGone(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

// anchors lists the anchors that GitHub gives a page's headings. A repeated heading gets a number.
func anchors(page string) (found []string) {
	seen := map[string]int{}
	for _, match := range heading.FindAllStringSubmatch(fencedCode.ReplaceAllString(page, ""), -1) {
		anchor := strings.ReplaceAll(notInAnchor.ReplaceAllString(strings.ToLower(match[1]), ""), " ", "-")
		if seen[anchor]++; seen[anchor] > 1 {
			anchor = fmt.Sprintf("%s-%d", anchor, seen[anchor]-1)
		}
		found = append(found, anchor)
	}
	return found
}

// A link leads to a file, by its path from the root of the project, and perhaps to a heading in it.
type link struct{ file, anchor string }

// links lists a Markdown page's links within the project.
func links(name, page string) (found []link) {
	prose := inlineCode.ReplaceAllString(fencedCode.ReplaceAllString(page, ""), "")
	for _, match := range linkTarget.FindAllStringSubmatch(prose, -1) {
		target := strings.Join(match[1:], "")
		switch file, anchor, _ := strings.Cut(target, "#"); {
		case otherHost.MatchString(target):
		case file == "":
			found = append(found, link{name, anchor})
		default:
			found = append(found, link{path.Join(path.Dir(name), file), anchor})
		}
	}
	return found
}

// mentions lists the pages of the manual that any text names by their path.
func mentions(text string) (found []link) {
	for _, mention := range pageMention.FindAllString(text, -1) {
		file, anchor, _ := strings.Cut(mention, "#")
		found = append(found, link{file, anchor})
	}
	return found
}

// linkFaults describes each dead link in a tree, and each page that no chain of links from the README leads to.
func linkFaults(t *testing.T, tree fs.FS) (faults []string) {
	texts := textFiles(t, tree)
	delete(texts, "links_test.go") // Its examples are dead on purpose.
	pages := map[string][]link{}
	for name, text := range texts {
		if path.Ext(name) == ".md" {
			pages[name] = links(name, text)
		}
		for _, to := range slices.Concat(pages[name], mentions(text)) {
			if _, err := fs.Stat(tree, to.file); err != nil {
				faults = append(faults, fmt.Sprintf("%s: there is no %s", name, to.file))
			} else if to.anchor != "" && !slices.Contains(anchors(texts[to.file]), to.anchor) {
				faults = append(faults, fmt.Sprintf("%s: %s has no heading #%s", name, to.file, to.anchor))
			}
		}
	}
	for next := []string{"README.md"}; len(next) > 0; next = next[1:] {
		for _, to := range pages[next[0]] {
			next = append(next, to.file)
		}
		delete(pages, next[0])
	}
	for name := range pages {
		if path.Base(name) != "README.md" { // A folder's README is found by opening the folder.
			faults = append(faults, name+": no link leads here from the README")
		}
	}
	slices.Sort(faults)
	return slices.Compact(faults)
}

func TestNoLinkIsDead(t *testing.T) {
	for _, fault := range linkFaults(t, os.DirFS(".")) {
		t.Error(fault)
	}
}

func TestDeadLinksAreFound(t *testing.T) {
	tree := fstest.MapFS{}
	for name, text := range map[string]string{
		"README.md": "# Top\n[a](docs/a.md#1-grid5000-and-run) [b](docs/a.md#twice-1) [c](#top) [d](https://example.org/x.md) `[e](code.md)`\n" +
			"![f](docs/gone.png) [g](docs/a.md#comment) <img src=\"lost.png\">\n\n[h]: missing.md\n",
		"docs/a.md":      "## 1. Grid'5000 and [`run`](../main.go)\n## Twice\n## Twice\n```\n# comment\n[i](fenced.md)\n```\n",
		"docs/orphan.md": "[j](orphan.md)",
		"main.go":        "// See docs/a.md#twice, docs/a.md#thrice and docs/b.md.",
	} {
		tree[name] = &fstest.MapFile{Data: []byte(text)}
	}
	want := []string{
		"README.md: docs/a.md has no heading #comment",
		"README.md: there is no docs/gone.png",
		"README.md: there is no lost.png",
		"README.md: there is no missing.md",
		"docs/orphan.md: no link leads here from the README",
		"main.go: docs/a.md has no heading #thrice",
		"main.go: there is no docs/b.md",
	}
	if got := linkFaults(t, tree); !slices.Equal(got, want) {
		t.Errorf("got\n%s\nwant\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
}
