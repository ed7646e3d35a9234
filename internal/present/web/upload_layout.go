package web

import (
	"cmp"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/gridbroker/gridbroker/internal/base/textfile"
	"github.com/gridbroker/gridbroker/internal/spec/application"
	"github.com/gridbroker/gridbroker/internal/spec/batch"
)

// layOut puts an upload into a folder that has the files of the draft before it, whose text was textBefore.
// It gives the files that may be the application. What the user typed is never overwritten: if a file came too, both
// are candidates.
func (u *upload) layOut(root *os.Root, textBefore string) (candidates []string, err error) {
	blank, edited := strings.TrimSpace(u.Text) == "", u.Text != textBefore
	replaced := blank || len(u.application) > 0 || u.pick != "" && u.pick != u.File
	if u.File != "" && (replaced || edited) {
		u.removed = append(u.removed, u.File)
	}
	for _, name := range u.removed {
		_ = root.Remove(name) // It may have expired.
	}
	// New files go beside the application.
	beside := path.Dir(u.File)
	arrived, err := u.moveFiles(root, beside)
	if err != nil {
		return nil, err
	}
	switch {
	case len(u.application) > 0:
		candidates = []string{path.Join(beside, u.application[0])}
	case u.pick != "":
		return []string{u.pick}, u.keepTextAs(root, u.pick)
	case blank:
		names, err := listFiles(root.Name())
		return application.Candidates(root.Name(), names), err
	case slices.Contains(arrived, u.nameOfText()):
		candidates = []string{u.nameOfText()}
	case !edited && u.File != "":
		return []string{u.File}, nil
	}
	if blank || len(candidates) > 0 && (!edited || textOf(root, candidates[0]) == u.Text) {
		return candidates, nil
	}
	u.File = u.nameOfText()
	for exists(root, u.File) {
		u.File = path.Join(path.Dir(u.File), "typed-"+path.Base(u.File))
	}
	return append([]string{u.File}, candidates...), u.keepTextAs(root, u.File)
}

// keepTextAs writes the text, if that is the file which it stands for.
func (u *upload) keepTextAs(root *os.Root, name string) error {
	if name != u.File {
		return nil
	}
	return writeFile(root, name, strings.NewReader(u.Text))
}

// nameOfText is the file that the text stands for. Its extension tells a batch script from an application file.
func (u *upload) nameOfText() string {
	switch script := batch.IsScript("", u.Text); {
	case u.File != "" && batch.IsScript(u.File, u.Text) == script:
		return u.File
	case script:
		return path.Join(path.Dir(u.File), "job.sh")
	}
	return "app.yaml"
}

func exists(root *os.Root, name string) bool {
	_, err := root.Lstat(name)
	return err == nil
}

// textOf is empty for a file that cannot be edited in a page.
func textOf(root *os.Root, name string) string {
	file, err := root.Open(name)
	if err != nil {
		return ""
	}
	defer file.Close()
	text, _ := textfile.ReadFrom(file, name, maxTypedSize)
	return withLineFeeds(text)
}

// moveFiles brings the staged files into a folder of root, and gives their paths there.
func (u *upload) moveFiles(root *os.Root, into string) (arrived []string, err error) {
	opened := u.opensFolder()
	// Of two files with one name, the one that was chosen by itself comes last, and stays.
	for _, field := range []struct {
		name  string
		files []string
	}{{"folder", u.folder}, {"files", u.files}, {"application", u.application}} {
		for _, name := range field.files {
			target := name
			if _, inside, nested := strings.Cut(name, "/"); nested && opened && field.name == "folder" {
				target = inside
			}
			target = path.Join(into, target)
			file, err := u.staged.Open(path.Join(field.name, name))
			if err != nil {
				return nil, err
			}
			if err := cmp.Or(writeFile(root, target, file), file.Close()); err != nil {
				return nil, invalid("%s cannot be kept beside the other files: %v", name, err)
			}
			arrived = append(arrived, target)
		}
	}
	return arrived, nil
}

var pathWord = regexp.MustCompile(`[^\s"'\[\],=:;()<>|]+`)

// opensFolder tells a folder whose files belong beside the application, such as that of a project, from one that
// belongs there itself, such as data/. It goes by where the application is, and then by the paths that it names.
func (u *upload) opensFolder() bool {
	if len(u.folder) == 0 {
		return false
	}
	folder, _, _ := strings.Cut(u.folder[0], "/")
	name, text := path.Base(u.File), u.Text
	if len(u.application) > 0 {
		name, text = u.application[0], textOf(u.staged, path.Join("application", u.application[0]))
	} else if strings.TrimSpace(text) == "" {
		loose := application.Candidates(filepath.Join(u.staged.Name(), "files"), u.files)
		if len(loose) == 0 {
			return len(application.Candidates(filepath.Join(u.staged.Name(), "folder"), u.folder)) > 0
		}
		name, text = loose[0], textOf(u.staged, path.Join("files", loose[0]))
	}
	if slices.Contains(u.folder, folder+"/"+name) {
		return true
	}
	var firsts []string
	for _, word := range pathWord.FindAllString(text, maxPathWords) {
		first, _, nested := strings.Cut(strings.TrimPrefix(word, "./"), "/")
		if nested && first == folder {
			return false
		}
		if strings.Trim(first, "*?") != "" {
			firsts = append(firsts, first)
		}
	}
	return slices.ContainsFunc(u.folder, func(file string) bool {
		entry, _, _ := strings.Cut(strings.TrimPrefix(file, folder+"/"), "/")
		return slices.ContainsFunc(firsts, func(pattern string) bool {
			matches, _ := path.Match(pattern, entry)
			return matches
		})
	})
}

// maxPathWords bounds the words of an application that are tried against each uploaded file.
const maxPathWords = 2000
