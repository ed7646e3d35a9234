//go:build linux

package main

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var (
	fencedBlock = regexp.MustCompile("(?ms)^ *```(\\w*)\n(.*?)^ *```")
	// commandLine tells a command from what one prints, in a block that is not run.
	commandLine   = regexp.MustCompile(`(?m)^(?:\$ |\./|[A-Z_]+=|(?:gridbroker|go|cd|cat|export|ssh|sudo|pip|python3) ).*`)
	inlineCommand = regexp.MustCompile("`((?:gridbroker|go) [^`]+)`")
)

// leftToCI has the commands that no test can run, each with the script that does run it and the line there that shows so.
// A test cannot run the tests, and one that built the program anew would take minutes.
var leftToCI = map[string]struct{ script, line string }{
	"go test ./...": {".ci/run", "exec go test ./..."},
	"CGO_ENABLED=0 go install ./cmd/gridbroker": {".ci/installed", `grep -E '^CGO_ENABLED=0 go install ' README.md`},
}

// scriptOf joins the sh blocks of a page, without the commands that are left to CI.
func scriptOf(page string) string {
	var script strings.Builder
	for _, block := range fencedBlock.FindAllStringSubmatch(page, -1) {
		for line := range strings.Lines(block[2]) {
			if _, left := leftToCI[strings.TrimSpace(line)]; block[1] == "sh" && !left {
				script.WriteString(line)
			}
		}
	}
	return script.String()
}

// commandsNotRun lists the commands that a page shows and its script lacks.
func commandsNotRun(page string) (commands []string) {
	for _, block := range fencedBlock.FindAllStringSubmatch(page, -1) {
		switch block[1] {
		case "sh", "yaml":
		case "", "text":
			commands = append(commands, commandLine.FindAllString(block[2], -1)...)
		default:
			commands = append(commands, strings.TrimSpace(block[2]))
		}
	}
	script := scriptOf(page)
	for _, span := range inlineCommand.FindAllStringSubmatch(fencedBlock.ReplaceAllString(page, ""), -1) {
		if !strings.Contains(script, span[1]) {
			commands = append(commands, span[1])
		}
	}
	return commands
}

func TestCommandsOutsideShellBlocksAreFound(t *testing.T) {
	page := "Type `gridbroker status`, then `gridbroker cancel 1`.\n" +
		"```sh\ngo test ./...\ngridbroker status\n```\n" +
		"```\ngridbroker: no such application\n$ ls\ngridbroker why 1\n```\n" +
		"```bash\nmake\n```\n"
	if got, want := commandsNotRun(page), []string{"$ ls", "gridbroker why 1", "make", "gridbroker cancel 1"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	if got := scriptOf(page); got != "gridbroker status\n" {
		t.Errorf("the script is %q", got)
	}
}

func TestEveryCommandOfTheREADMEAndTheTutorialsIsRun(t *testing.T) {
	read := func(path string) string {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		return string(text)
	}
	const root = "../../"
	// Glob fails only on a bad pattern.
	testFiles, _ := filepath.Glob("*_test.go")
	tutorials, _ := filepath.Glob(root + "docs/tutorial*.md")
	if len(tutorials) == 0 {
		t.Error("found no tutorial")
	}
	tests := ""
	for _, file := range testFiles {
		tests += read(file)
	}
	for _, path := range append(tutorials, root+"README.md") {
		page := strings.TrimPrefix(path, root)
		if !strings.Contains(tests, `.follow("`+page+`")`) {
			t.Errorf("no test follows %s", page)
		}
		for _, command := range commandsNotRun(read(path)) {
			t.Errorf("%s shows a command that no test runs; put it in a block marked sh: %s", page, command)
		}
	}
	for command, ci := range leftToCI {
		if !strings.Contains(read(root+"README.md"), "\n"+command+"\n") || !strings.Contains(read(root+ci.script), ci.line) {
			t.Errorf("%q is no longer both in the README and run by %s", command, ci.script)
		}
	}
}
