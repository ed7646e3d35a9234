package command

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/gridbroker/gridbroker/internal/base/spelling"
)

var (
	// mention matches PARAM_name, with the $ or ${ before it and the operator after it.
	mention     = regexp.MustCompile(`(\\?\$\{?)?\b` + variablePrefix + `(\w+)(:?[-=+])?`)
	commentLine = regexp.MustCompile(`(?m)^[ \t]*#.*`)
	bracedName  = regexp.MustCompile(`\{\{([^{}\n]+)\}\}`)
)

// Interpreter gives the program that a script names after #!, and its argument if it has one.
// As on Linux, all the rest of the line is one argument. It gives nothing for any other script.
func Interpreter(script string) []string {
	line, _, _ := strings.Cut(script, "\n")
	line, named := strings.CutPrefix(line, "#!")
	words := strings.Fields(line)
	if !named || len(words) == 0 {
		return nil
	}
	if len(words) > 1 {
		return []string{words[0], strings.TrimSpace(strings.TrimPrefix(strings.TrimSpace(line), words[0]))}
	}
	return words
}

// isForShell reports whether $name in a script reads the environment. In Perl, PHP or Python it does not.
func isForShell(script string) bool {
	words := strings.Fields(strings.Join(Interpreter(script), " "))
	return len(words) == 0 || slices.ContainsFunc(words, func(word string) bool {
		return slices.Contains([]string{"sh", "bash", "dash", "ash", "ksh", "zsh", "csh", "tcsh"}, path.Base(word))
	})
}

// ScriptNames lists the parameters that a script needs: the names of the
// $PARAM_name that it reads, but neither sets nor gives a default. Only a shell's script is understood.
func ScriptNames(script string) []string {
	if !isForShell(script) {
		return nil
	}
	var names []string
	optional := map[string]bool{}
	for _, match := range mention.FindAllStringSubmatch(withoutComments(script), -1) {
		switch before, name, after := match[1], match[2], match[3]; {
		case before == "", before == "${" && after != "":
			optional[name] = true
		case before[0] == '$':
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return slices.DeleteFunc(slices.Compact(names), func(name string) bool { return optional[name] })
}

// Respell changes the case of a parameter's name to match the script's $PARAM_name, if that variable would
// otherwise not be set.
func Respell(parameters []string, script string) []string {
	respelt := slices.Clone(parameters)
	positions, set := positionsByName(parameters), variableNames(parameters)
	for _, match := range mention.FindAllStringSubmatch(withoutComments(script), -1) {
		name := match[2]
		if position, known := positions[strings.ToLower(name)]; known && !slices.Contains(set, name) {
			respelt[position] = name
		}
	}
	return respelt
}

// ScriptNotes warns of each {{name}} in a script that names a parameter whose variable the script never reads.
// Nothing is replaced in a script, so that is probably a mistake.
func ScriptNotes(script string, parameters []string) []string {
	var notes []string
	positions := positionsByName(parameters)
	if _, taken := positions[Index]; !taken {
		positions[Index] = indexPosition
	}
	for _, match := range bracedName.FindAllStringSubmatch(withoutComments(script), -1) {
		position, known := positions[spelling.Fold(match[1])]
		if !known && strings.HasPrefix(spelling.Fold(match[1]), dataPrefix) {
			notes = append(notes, fmt.Sprintf(`nothing is replaced in a script, so %s stays as it is; add env: {DATA: "%[1]s"}, and write "$DATA"`, match[0]))
		}
		if !known {
			continue
		}
		delete(positions, spelling.Fold(match[1]))
		instead := "GRIDBROKER_TASK"
		if position != indexPosition {
			instead = variablePrefix + strings.ToLower(identifier(parameters[position]))
		}
		advice := `write "$` + instead + `"`
		if !isForShell(script) {
			advice = "read the environment variable " + instead
		}
		if !strings.Contains(strings.ToLower(script), strings.ToLower(instead)) {
			notes = append(notes, fmt.Sprintf("nothing is replaced in a script, so %s stays as it is; for the value, %s", match[0], advice))
		}
	}
	return notes
}

// CheckScript refuses a script that reads a $PARAM_name that is not set.
func CheckScript(script string, parameters []string) error {
	set := variableNames(parameters)
	for _, name := range ScriptNames(script) {
		if !slices.Contains(set, name) {
			return fmt.Errorf("$%s%s is not set for the tasks; %s", variablePrefix, name, variableAdvice(name, set))
		}
	}
	return nil
}

func variableAdvice(name string, set []string) string {
	switch {
	case strings.EqualFold(name, Index):
		return "the task's number is $GRIDBROKER_TASK"
	case len(set) == 0:
		return "add a sweep that has " + name
	}
	return spelling.Suggest(name, set, "$"+variablePrefix+"%s")
}

func variableNames(parameters []string) []string {
	var names []string
	for _, variable := range variables(parameters) {
		names = append(names, variable.name)
	}
	return names
}

func withoutComments(script string) string { return commentLine.ReplaceAllString(script, "") }
