package oar

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// option is one of oarsub's, in OAR 2.5 or 3.
type option struct {
	name       string
	letter     byte
	takesValue bool
	// refusal says why submit_args cannot have it. It is empty for one that is passed on.
	refusal string
}

const (
	notPlain    = "a lease is one plain job"
	setByUs     = "it is set for each lease"
	queuesNoJob = "no job would run"
)

var options = []option{
	{"queue", 'q', true, "give it as the cluster's queue"},
	{"property", 'p', true, "give it as the cluster's properties"},
	{"resource", 'l', true, setByUs + "; pick nodes with the cluster's properties, and cap the time with limits.walltime"},
	{"name", 'n', true, setByUs}, {"directory", 'd', true, setByUs}, {"stdout", 'O', true, setByUs}, {"stderr", 'E', true, setByUs},
	{"export-job-key-to-file", 'e', true, setByUs},
	{"array", 0, true, notPlain}, {"array-param-file", 0, true, notPlain}, {"interactive", 'I', false, notPlain},
	{"connect", 'C', true, notPlain}, {"reservation", 'r', true, notPlain}, {"scanscript", 'S', false, notPlain}, {"resubmit", 0, true, notPlain},
	{"help", 'h', false, queuesNoJob}, {"version", 'V', false, queuesNoJob},
	{"type", 't', true, ""}, {"project", 0, true, ""}, {"anterior", 'a', true, ""}, {"after", 0, true, ""},
	{"checkpoint", 0, true, ""}, {"signal", 0, true, ""}, {"notify", 0, true, ""}, {"stagein", 's', true, ""}, {"stagein-md5sum", 0, true, ""},
	{"hold", 0, false, ""}, {"use-job-key", 'k', false, ""}, {"import-job-key-from-file", 'i', true, ""},
	{"import-job-key-inline", 0, true, ""}, {"import-job-key-inline-priv", 0, true, ""},
	{"xml", 'X', false, ""}, {"yaml", 'Y', false, ""}, {"json", 'J', false, ""}, {"dumper", 'D', false, ""},
}

// refusedTypes says why submit_args cannot have some types of job.
var refusedTypes = map[string]string{
	"deploy":   "the job would run on the front end, and not on its nodes",
	"cosystem": "the job would run on another system's front end, and not on its nodes",
	"noop":     queuesNoJob,
}

// given is an option as it was written.
type given struct {
	option
	spelling, value string
	// joined says that its value, if it takes one, was in the same word.
	joined bool
}

// jobTypes checks submit_args, and gives the types of job that it asks for. Options that it does not know are oarsub's to refuse.
func jobTypes(args []string) (types []string, _ error) {
	for i := 0; i < len(args); i++ {
		if args[i] == "--" {
			return nil, errors.New("submit_args cannot have --: oarsub would read no option after it")
		}
		for _, o := range optionsIn(args[i]) {
			if o.refusal != "" {
				return nil, fmt.Errorf("submit_args cannot have %s: %s", o.spelling, o.refusal)
			}
			if o.takesValue && !o.joined {
				// oarsub would take our own next option for its value.
				if i++; i == len(args) {
					return nil, fmt.Errorf("in submit_args, %s has no value", o.spelling)
				}
				o.value = args[i]
			}
			if o.name != "type" {
				continue
			}
			kind, _, _ := strings.Cut(strings.TrimSpace(o.value), "=")
			if why := refusedTypes[kind]; why != "" {
				return nil, fmt.Errorf("submit_args cannot have the type %s: %s", kind, why)
			}
			types = append(types, kind)
		}
	}
	return types, nil
}

// optionsIn reads a word as Perl's Getopt::Long does: -kqNAME is two options, and a long
// one may be in any case, cut short, or given by its letter.
func optionsIn(word string) (found []given) {
	if long, isLong := strings.CutPrefix(word, "--"); isLong {
		name, value, joined := strings.Cut(long, "=")
		lower := strings.ToLower(name)
		for _, matches := range []func(option) bool{
			func(o option) bool { return o.name == lower || name == string(o.letter) },
			func(o option) bool { return lower == string(o.letter) },
			func(o option) bool { return strings.HasPrefix(o.name, lower) },
		} {
			if at := slices.IndexFunc(options, matches); at >= 0 {
				return []given{{options[at], "--" + name, value, joined}}
			}
		}
		return nil
	}
	for i := 1; i < len(word) && word[0] == '-'; i++ {
		at := slices.IndexFunc(options, func(o option) bool { return o.letter == word[i] })
		if at < 0 {
			break
		}
		found = append(found, given{options[at], "-" + word[i:i+1], word[i+1:], i+1 < len(word)})
		if options[at].takesValue {
			break
		}
	}
	return found
}
