package application

import (
	"fmt"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gridbroker/gridbroker/internal/base/lazy"
)

var interpreter = lazy.Regexp(`^((ba|da|k|z)?sh|python[\d.]*|Rscript|julia|perl|ruby|node|octave|lua)$`)

// localPrograms gives the positions of the words that run a file of folder: the
// program, or the script of an interpreter. Tasks start in a fresh folder, so
// such a file must be an input.
func localPrograms(words []string, folder string) []int {
	var positions []int
	if len(words) > 0 && strings.Contains(words[0], "/") && isRelativeFile(folder, words[0]) {
		positions = append(positions, 0)
	}
	if script := scriptPosition(words); script > 0 && isRelativeFile(folder, words[script]) {
		positions = append(positions, script)
	}
	return positions
}

// scriptPosition gives the position of the word that names an interpreter's script, or zero.
func scriptPosition(words []string) int {
	if len(words) < 2 || !interpreter().MatchString(path.Base(words[0])) {
		return 0
	}
	script := 1 + slices.IndexFunc(words[1:], func(word string) bool { return !strings.HasPrefix(word, "-") })
	if slices.Contains(words[:script], "-c") || script > 0 && strings.ContainsAny(words[script], " (;") && slices.Contains(words[:script], "-e") {
		return 0
	}
	return script
}

// ScriptOf gives the script that a command has an interpreter run, or nothing.
func ScriptOf(words []string) string {
	if script := scriptPosition(words); script > 0 {
		return words[script]
	}
	return ""
}

func isRelativeFile(folder, name string) bool {
	info, err := os.Stat(filepath.Join(folder, name))
	return err == nil && info.Mode().IsRegular() && !filepath.IsAbs(name)
}

// checkProgram refuses a command that could run here, but not in a task's folder.
func checkProgram(words []string, inputs *collector) error {
	leaves := func(word string) bool { return inputs.checkConfined(word) != nil }
	if len(words) == 0 || slices.ContainsFunc(words, leaves) { // An error must not tell what lies outside.
		return nil
	}
	for _, position := range localPrograms(words, inputs.folder) {
		word := words[position]
		if !filepath.IsLocal(word) {
			return fmt.Errorf("tasks run in a fresh folder, where %s will not be; list it in inputs, and write ./%s", word, inputs.destination(word))
		}
		if _, listed := inputs.found[path.Clean(word)]; !listed {
			return fmt.Errorf("tasks run in a fresh folder, where %s will not be; list it in inputs, as in inputs: [%s]", word, path.Clean(word))
		}
	}
	program := words[0]
	if strings.Contains(program, "/") {
		if s, listed := inputs.found[path.Clean(program)]; listed && s.info.Mode()&0o111 == 0 {
			return fmt.Errorf("%s is not executable; run chmod +x %s", program, s.path)
		}
	} else if _, err := exec.LookPath(program); err != nil && isRelativeFile(inputs.folder, program) {
		return fmt.Errorf("%[1]s would be looked for in PATH, not among the inputs; write ./%[1]s", program)
	}
	return nil
}

// addProgram adds to the inputs what a command line runs, and gives the words that run it there.
func addProgram(words []string, inputs *collector) ([]string, error) {
	words = slices.Clone(words)
	for _, position := range localPrograms(words, inputs.folder) {
		word := words[position]
		if err := inputs.add(word); err != nil {
			return nil, err
		}
		if !filepath.IsLocal(word) {
			words[position] = "./" + inputs.destination(word)
		}
	}
	return words, checkProgram(words, inputs)
}

// unseenFiles warns of the arguments that name a file here, which tasks will not find.
func unseenFiles(words []string, inputs *collector) []string {
	var notes []string
	for _, word := range words[1:] {
		if _, listed := inputs.found[path.Clean(word)]; !listed && isRelativeFile(inputs.folder, word) {
			notes = append(notes, fmt.Sprintf("tasks run in a fresh folder, where %s will not be; if they read it, give its absolute path, or pass --inputs %[1]s", word))
		}
	}
	return notes
}
