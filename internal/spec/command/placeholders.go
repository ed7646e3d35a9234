package command

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// placeholder matches what xargs and GNU parallel replace, such as {}, {1} and {/.}, but not the {1} of a{1} or ${1}.
var placeholder = regexp.MustCompile(`(?:^|[^$\w{])(\{\d?(?:\.|/|//|/\.)?\})|\w(\{\})`)

// CheckBraces refuses a word such as {name} or $PARAM_name, which nothing
// replaces, unless the parameter is among the names that the stage uses.
func CheckBraces(words, parameters, used []string) error {
	for _, name := range parameters {
		for _, word := range []string{"$" + variablePrefix + name, "{" + name + "}"} {
			if slices.Contains(words, word) && len(UnknownNames([]string{name}, used)) == len(used) {
				return fmt.Errorf("%s would be passed as it is, since no shell reads a command; write {{%s}}", word, name)
			}
		}
	}
	return nil
}

// CheckPlaceholders refuses a {} in a command that takes no value of its sweep in any other way.
func CheckPlaceholders(words, parameters, used []string) error {
	line := strings.Join(words, " ")
	match := placeholder.FindStringSubmatch(line)
	if match == nil || len(parameters) == 0 || len(used) > 0 || strings.Contains(line, variablePrefix) {
		return nil
	}
	return fmt.Errorf("%s would be passed as it is; for a value of the sweep, write its name, as in {{%s}}. The first line of a table must name its columns",
		match[1]+match[2], parameters[0])
}
