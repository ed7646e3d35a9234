package launch

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

const srun, oarsh = "srun", "oarsh"

// option is one of srun's that starts no program and opens no file outside the confinement.
type option struct {
	long, short string
	// needsValue says that the next word is its value, unless one is attached.
	needsValue bool
}

var srunOptions = []option{
	{"ntasks", "n", true}, {"nodes", "N", true}, {"cpus-per-task", "c", true}, {"nodelist", "w", true}, {"exclude", "x", true},
	{"relative", "r", true}, {"distribution", "m", true}, {"time", "t", true}, {"job-name", "J", true}, {"wait", "W", true}, {"gpus", "G", true},
	{"ntasks-per-node", "", true}, {"tasks-per-node", "", true}, {"ntasks-per-core", "", true}, {"ntasks-per-socket", "", true},
	{"threads-per-core", "", true}, {"cpu-bind", "", true}, {"cpu_bind", "", true}, {"mem-bind", "", true}, {"gpu-bind", "", true}, {"hint", "", true},
	{"mem", "", true}, {"mem-per-cpu", "", true}, {"mem-per-gpu", "", true}, {"mpi", "", true},
	{"gres", "", true}, {"gpus-per-task", "", true}, {"gpus-per-node", "", true}, {"cpus-per-gpu", "", true},
	{"label", "l", false}, {"unbuffered", "u", false}, {"quiet", "Q", false}, {"verbose", "v", false}, {"kill-on-bad-exit", "K", false},
	{"no-kill", "k", false}, {"overcommit", "O", false}, {"overlap", "", false}, {"exact", "", false}, {"exclusive", "", false},
	{"whole", "", false}, {"external-launcher", "", false},
	// The real srun does not get these.
	{"chdir", "D", true}, {"input", "i", true}, {"output", "o", true}, {"error", "e", true}, {"export", "", true},
}

// call is what a task asks of srun or oarsh.
type call struct {
	// options are for the real command. Those of oarsh are only the host.
	options, command []string
	// folder and files are for the stand-in, which is confined. Files are stdin, stdout and stderr. Empty is no change.
	folder string
	files  [3]string
}

func parse(tool string, words []string) (c call, err error) {
	if tool == oarsh {
		c, err = parseOarsh(words)
	} else {
		c, err = parseSrun(words)
	}
	if err == nil && len(c.command) == 0 {
		err = errors.New("give a command to run")
	}
	return c, err
}

func parseSrun(words []string) (c call, _ error) {
	for len(words) > 0 && strings.HasPrefix(words[0], "-") {
		word := words[0]
		if words = words[1:]; word == "--" {
			break
		}
		name, value, _ := strings.Cut(word, "=")
		if !strings.HasPrefix(word, "--") && len(word) > 2 {
			name, value = word[:2], word[2:]
		}
		at := slices.IndexFunc(srunOptions, func(o option) bool { return name == "--"+o.long || o.short != "" && name == "-"+o.short })
		if at < 0 {
			return c, fmt.Errorf("a confined task cannot use the option %.80s", name)
		}
		if srunOptions[at].needsValue && value == "" {
			if len(words) == 0 || words[0] == "" {
				return c, fmt.Errorf("%s needs a value", name)
			}
			value, words = words[0], words[1:]
		}
		if err := c.set(srunOptions[at].long, value); err != nil {
			return c, err
		}
	}
	c.command = words
	return c, nil
}

func (c *call) set(name, value string) error {
	switch stream := slices.Index([]string{"input", "output", "error"}, name); {
	case name == "chdir":
		c.folder = value
	case name == "export" && value == "ALL", stream >= 0 && value == "all":
	case stream >= 0 && value == "none":
		c.files[stream] = "/dev/null"
	case stream >= 0 && !strings.Contains(value, "%"):
		c.files[stream] = value
	case stream >= 0, name == "export", strings.Contains(value, "/"): // With a slash, a list of nodes is a file's name.
		return fmt.Errorf("a confined task cannot use --%s=%.80s", name, value)
	case value == "":
		c.options = append(c.options, "--"+name)
	default:
		c.options = append(c.options, "--"+name+"="+value)
	}
	return nil
}

// parseOarsh drops the options, which are ssh's. Some of them run commands.
func parseOarsh(words []string) (c call, _ error) {
	for len(words) > 1 && strings.HasPrefix(words[0], "-") {
		if len(words[0]) == 2 && strings.Contains("bcDEeFIiJLlmOopQRSWw", words[0][1:]) {
			words = words[1:]
		}
		words = words[1:]
	}
	if len(words) < 2 {
		return c, errors.New("give a node of the job, and a command")
	}
	return call{options: words[:1], command: []string{"/bin/sh", "-c", strings.Join(words[1:], " ")}}, nil
}
