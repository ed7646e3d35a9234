package web

import (
	"bytes"
	"cmp"
	"errors"
	"maps"
	"mime/multipart"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

// sending has a form's fields by name, and its files by "FIELD:PATH".
type sending map[string]string

// sendAfter sends the form of a draft as a browser would, with some changes, and gives the next draft.
func sendAfter(t *testing.T, before *draft, changes sending) (d *draft, err error) {
	t.Helper()
	all := sending{"text": before.Text, "file": before.File}
	maps.Copy(all, changes)
	var body bytes.Buffer
	form := multipart.NewWriter(&body)
	for key, text := range all {
		if field, name, isFile := strings.Cut(key, ":"); isFile {
			part, _ := form.CreateFormFile(field, name)
			part.Write([]byte(text))
		} else {
			form.WriteField(key, strings.ReplaceAll(text, "\n", "\r\n"))
		}
	}
	form.Close()
	v := &pageRequest{Request: httptest.NewRequest("POST", "/quote", &body), w: httptest.NewRecorder()}
	v.Header.Set("Content-Type", form.FormDataContentType())
	err = inScratch(func(staged *os.Root) error {
		u, err := v.receive(staged)
		if err != nil {
			return err
		}
		return inScratch(func(root *os.Root) error {
			if d, err = u.draftAfter(before, root); err != nil {
				return err
			}
			if d.Problem == nil && d.Candidates == nil {
				_, d.Problem = d.load(root, time.Now())
			}
			d.Files, err = bundleOf(root.Name())
			t.Cleanup(d.Files.discard)
			return err
		})
	})
	return d, err
}

func TestAnUploadFindsItsApplicationAndPutsItsFilesBesideIt(t *testing.T) {
	const plain, other, script = "command: echo\n", "command: date\n", "#!/bin/sh\n#SBATCH --time=1\ncat a\n"
	needs := func(inputs string) string { return plain + "inputs: " + inputs + "\n" }
	for name, test := range map[string]struct {
		steps []sending
		// want is the application's file, or the candidates, and then all files.
		want, files, text string
	}{
		"a project's folder": {[]sending{{"folder:p/app.yaml": needs("[run]"), "folder:p/run": "#!/bin/sh\n", "folder:p/grid.yaml": "sites: []\n", "folder:p/.ci/a.yml": plain}},
			"app.yaml", ".ci/a.yml app.yaml grid.yaml run", needs("[run]")},
		"a file and its data":           {[]sending{{"application:a.yaml": needs("[data]"), "folder:data/x": ""}}, "a.yaml", "a.yaml data/x", needs("[data]")},
		"a file among files, and data":  {[]sending{{"files:a.yaml": needs("[data/x]"), "folder:data/x": ""}}, "a.yaml", "a.yaml data/x", needs("[data/x]")},
		"a file and its own folder":     {[]sending{{"application:a.yaml": needs("[x]"), "folder:p/a.yaml": needs("[x]"), "folder:p/x": ""}}, "a.yaml", "a.yaml x", needs("[x]")},
		"a text and its inputs' folder": {[]sending{{"text": needs(`["*.txt"]`), "folder:p/x.txt": ""}}, "app.yaml", "app.yaml x.txt", needs(`["*.txt"]`)},
		"data first, and then a text":   {[]sending{{"folder:data/x": ""}, {"text": needs("[data]")}}, "app.yaml", "app.yaml data/x", needs("[data]")},
		"a missing file, added":         {[]sending{{"folder:all/p/a.yaml": needs("[x]")}, {"files:x": ""}}, "p/a.yaml", "p/a.yaml p/x", needs("[x]")},
		"a file removed":                {[]sending{{"text": plain, "files:x": "", "files:y": ""}, {"remove": "x"}}, "app.yaml", "app.yaml y", plain},
		"an edit":                       {[]sending{{"application:a.yaml": "comand: x", "files:x": ""}, {"text": plain}}, "a.yaml", "a.yaml x", plain},
		"a file in place of the text":   {[]sending{{"text": plain}, {"application:b.yaml": other}}, "b.yaml", "b.yaml", other},
		"the folder again":              {[]sending{{"folder:p/a.yaml": plain}, {"folder:p/a.yaml": other}}, "a.yaml", "a.yaml", other},
		"a batch script's folder":       {[]sending{{"folder:p/job.sh": script, "folder:p/a": "#!/bin/sh\n"}}, "job.sh", "a job.sh", script},
		"a script typed over a file":    {[]sending{{"text": plain}, {"text": script}}, "job.sh", "job.sh", script},
		"two applications":              {[]sending{{"folder:p/a.yaml": plain, "folder:p/b.yaml": other}}, "a.yaml b.yaml", "a.yaml b.yaml", ""},
		"one of two, picked":            {[]sending{{"folder:p/a.yaml": plain, "folder:p/b.yaml": other}, {"pick": "b.yaml"}}, "b.yaml", "a.yaml b.yaml", other},
		"a text and a file":             {[]sending{{"text": plain, "application:app.yaml": other}}, "typed-app.yaml app.yaml", "app.yaml typed-app.yaml", plain},
		"the text, picked":              {[]sending{{"text": plain, "application:app.yaml": other}, {"pick": "typed-app.yaml"}}, "typed-app.yaml", "app.yaml typed-app.yaml", plain},
		"the file, picked":              {[]sending{{"text": plain, "application:app.yaml": other}, {"pick": "app.yaml"}}, "app.yaml", "app.yaml", other},
	} {
		t.Run(name, func(t *testing.T) {
			d := &draft{}
			for _, step := range test.steps {
				var err error
				if d, err = sendAfter(t, d, step); err != nil {
					t.Fatal(err)
				}
			}
			var files []string
			for _, file := range d.Files.List {
				files = append(files, file.Name)
			}
			got := []string{cmp.Or(strings.Join(d.Candidates, " "), d.File), strings.Join(files, " "), d.Text}
			if want := []string{test.want, test.files, test.text}; d.Problem != nil || !slices.Equal(got, want) {
				t.Errorf("got %q with the problem %v, want %q", got, d.Problem, want)
			}
		})
	}
}

func TestAProblemStandsBesideItsFieldAndLine(t *testing.T) {
	outside := filepath.Join(t.TempDir(), "parameters")
	if err := os.WriteFile(outside, []byte("a\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, test := range []struct {
		sent        sending
		field, says string
		line        int
	}{
		{sending{}, "text", "type an application", 0},
		{sending{"text": "\nname: a\ncomand: echo\n"}, "text", `"command"`, 3},
		{sending{"folder:p/a.yaml": "comand: echo\n", "folder:p/run": "#!/bin/sh\n"}, "text", `"command"`, 1},
		{sending{"text": "#!/bin/sh\n#SBATCH --chdir=/work\ndate\n"}, "text", "fresh folder", 2},
		{sending{"text": "#!/bin/sh\n#OAR --array-param-file " + outside + "\ndate\n"}, "text", "not among the files that were uploaded", 2},
		{sending{"text": "command: echo", "budget": "much"}, "budget", "much", 0},
		{sending{"text": "command: echo", "deadline": "soon"}, "deadline", "soon", 0},
		{sending{"text": "command: echo", "estimate": "0s"}, "estimate", "above zero", 0},
	} {
		d, err := sendAfter(t, &draft{}, test.sent)
		if err != nil {
			t.Fatal(err)
		}
		if p := d.Problem; p == nil || p.Field != test.field || p.Line != test.line || !strings.Contains(p.Message, test.says) || strings.Contains(p.Message, "gridbroker-upload") {
			t.Errorf("%q gives %#v", test.sent, p)
		}
		if typed := test.sent["text"]; typed != "" && d.Text != typed {
			t.Errorf("%q comes back as %q", typed, d.Text)
		}
	}
}

func TestTheBoundOnFilesCountsThoseThatAreKept(t *testing.T) {
	half := func(folder string) sending {
		files := sending{}
		for i := range maxUploadedFiles/2 + 1 {
			files["folder:"+folder+"/"+time.Duration(i).String()] = ""
		}
		return files
	}
	d, err := sendAfter(t, &draft{}, half("a"))
	if err != nil {
		t.Fatal(err)
	}
	if _, err := sendAfter(t, d, half("b")); !errors.Is(err, errUploadTooLarge) {
		t.Errorf("too many files give %v", err)
	}
}
