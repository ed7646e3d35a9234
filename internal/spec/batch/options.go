package batch

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/gridbroker/gridbroker/internal/base/spelling"
)

// directive is one option of a script, with its value.
type directive struct {
	// name is as it was typed, with its dashes.
	name, value string
	line        int
}

func (d directive) String() string {
	switch {
	case d.value == "":
		return d.name
	case strings.HasPrefix(d.name, "--"):
		return d.name + "=" + printable(d.value)
	}
	return d.name + " " + printable(d.value)
}

// printable keeps a value from filling or changing the terminal.
func printable(value string) string {
	quoted := fmt.Sprintf("%.80q", value)
	if plain := quoted[1 : len(quoted)-1]; !strings.ContainsAny(plain, `\ `) {
		return plain
	}
	return quoted
}

// arity says whether an option has a value. An optional one must be joined to the option.
type arity int

const (
	flag arity = iota
	valued
	optional
)

// option is a row of a manager's table.
type option struct {
	long string
	// short is empty if it has no such form.
	short string
	arity arity
	apply action
}

// action honours a directive, names it as having no effect, or refuses it.
type action func(directive) error

func (r *reader) noEffect(why string) action {
	return func(d directive) error {
		r.note(d.line, "%s has no effect: %s", d, why)
		return nil
	}
}

func refuse(why string) action {
	return func(directive) error { return errors.New(why) }
}

// parseInto honours a directive by storing its value.
func parseInto[T any](target *T, parse func(string) (T, error)) action {
	return func(d directive) (err error) {
		*target, err = parse(d.value)
		return err
	}
}

func asTyped(text string) (string, error) { return text, nil }

// maxCount keeps the products of counts far from overflow.
const maxCount = 1 << 20

func parseCount(text string) (int, error) {
	count, err := strconv.Atoi(text)
	if err != nil || count < 1 || count > maxCount {
		return 0, fmt.Errorf("give a whole number from 1 to %d", maxCount)
	}
	return count, nil
}

// These reasons serve both managers.
const (
	gridChoosesQueue   = "the grid file names each cluster's queue, and any cluster that fits the job may be used"
	gridChoosesAccount = "the grid file names the account at each site"
	noMail             = "no mail is sent; `run --notify` runs a command when the application ends"
	noSignal           = "no signal comes before the time limit; for that, use an application file with checkpoint"
	noDependencies     = "gridbroker cannot wait for the manager's jobs; remove it and run the scripts one after the other, or make them the stages of an application file"
	noHold             = "gridbroker holds no job; remove it, and use `quote` to look before you run"
	onlyForTheCommand  = "it only changes what the submitting command prints or waits for"
)

type options []option

// findLong takes a name, or a start that only one name has.
func (all options) findLong(name string) (option, error) {
	var found option
	var names, candidates []string
	for _, o := range all {
		if o.long == name {
			return o, nil
		}
		names = append(names, o.long)
		if strings.HasPrefix(o.long, name) {
			found, candidates = o, append(candidates, "--"+o.long)
		}
	}
	switch {
	case name == "":
		return option{}, errors.New("-- has no option's name after it; remove the space")
	case len(candidates) == 0:
		return option{}, fmt.Errorf("--%s is not an option; %s", printable(name), spelling.Suggest(name[:min(len(name), 80)], names, "--%s"))
	case len(candidates) > 1:
		return option{}, fmt.Errorf("--%s could be %s; write it in full", name, strings.Join(candidates, " or "))
	}
	return found, nil
}

func (all options) findShort(letter string) (option, error) {
	for _, o := range all {
		if o.short == letter {
			return o, nil
		}
	}
	return option{}, fmt.Errorf("-%s is not an option", printable(letter))
}

// applyAll reads words as getopt_long does, and applies each option. Of two that set the same thing, the later counts.
func (r *reader) applyAll(all options, words []word) error {
	for len(words) > 0 {
		w := words[0]
		o, d, rest, err := all.next(w)
		if err != nil {
			return r.errorf(w.line, "%w", err)
		}
		if rest != "" {
			words[0].text = "-" + rest
		} else {
			words = words[1:]
		}
		// sbatch would take the next line's option for the value, and so lose that option.
		if o.arity == valued && d.name == w.text && len(words) > 0 && (words[0].line == w.line || !strings.HasPrefix(words[0].text, "-")) {
			d.value, words = words[0].text, words[1:]
		}
		switch {
		case o.arity == valued && d.value == "" && len(words) > 0 && words[0].line == w.line, d.value == "=":
			err = errors.New("remove the spaces around the =")
		case o.arity == valued && d.value == "":
			err = errors.New("it needs a value")
		default:
			err = o.apply(d)
		}
		if err != nil {
			return r.errorf(w.line, "%s: %w", d, err)
		}
	}
	return nil
}

// next reads the option that a word starts with. rest has the short options that are joined to a flag.
func (all options) next(w word) (o option, d directive, rest string, err error) {
	if long, isLong := strings.CutPrefix(w.text, "--"); isLong {
		name, value, hasValue := strings.Cut(long, "=")
		if o, err = all.findLong(name); err == nil && hasValue && o.arity == flag {
			err = fmt.Errorf("--%s takes no value", o.long)
		}
		return o, directive{"--" + name, value, w.line}, "", err
	}
	if len(w.text) < 2 || w.text[0] != '-' {
		return o, d, "", fmt.Errorf("%.80q is not an option; put a value with spaces in quotes, and # before a comment", w.text)
	}
	// getopt would read -time=5 as -t ime=5, and -output=log as a file named utput=log.
	name, _, _ := strings.Cut(w.text[1:], "=")
	if meant, err := all.findLong(name); err == nil && meant.long == name {
		return o, d, "", fmt.Errorf("-%s needs two dashes; write --%[1]s", name)
	}
	o, err = all.findShort(w.text[1:2])
	if o.arity == flag {
		return o, directive{w.text[:2], "", w.line}, w.text[2:], err
	}
	return o, directive{w.text[:2], w.text[2:], w.line}, "", err
}
