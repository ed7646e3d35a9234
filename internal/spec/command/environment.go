package command

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// variablePrefix starts the name of each parameter's variable.
const variablePrefix = "PARAM_"

// Environment gives a task's parameters as PARAM_name=value. Each name comes in
// lower case and, if that differs, in its own case too. Accents are dropped,
// and spaces and punctuation become underscores: "Durée (s)" gives
// PARAM_duree_s and PARAM_Duree_s.
func Environment(parameters, values []string) []string {
	var environment []string
	for _, variable := range variables(parameters) {
		environment = append(environment, variablePrefix+variable.name+"="+values[variable.position])
	}
	return environment
}

// A variable carries the parameter at a position. Its name lacks the prefix.
type variable struct {
	name     string
	position int
}

// variables gives the environment variables of the parameters. If several parameters would get the same name, the
// one that is spelt exactly so gets it, or else none does.
func variables(parameters []string) []variable {
	var all []variable
	claims := make(map[string]int, len(parameters))
	for position, parameter := range parameters {
		name := identifier(parameter)
		for _, spelt := range slices.Compact([]string{strings.ToLower(name), name}) {
			all = append(all, variable{spelt, position})
			claims[spelt]++
		}
	}
	return slices.DeleteFunc(all, func(v variable) bool {
		return v.name == "" || claims[v.name] > 1 && !strings.EqualFold(v.name, strings.TrimSpace(parameters[v.position]))
	})
}

// identifier spells a parameter in ASCII letters, digits and underscores.
// A letter of another alphabet becomes its code point: α gives u03b1.
func identifier(parameter string) string {
	var spelt strings.Builder
	for _, r := range norm.NFKD.String(parameter) {
		switch isWord := r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r); {
		case isWord && r <= unicode.MaxASCII:
			spelt.WriteRune(r)
		case isWord:
			fmt.Fprintf(&spelt, "u%04x", unicode.ToLower(r))
		case !unicode.IsMark(r):
			spelt.WriteByte(' ')
		}
	}
	return strings.Join(strings.Fields(spelt.String()), "_")
}
