package slurm

import (
	"fmt"
	"slices"
	"strings"
)

// The long options of sbatch, from Slurm 20.11 to 25.11. Others may be a plugin's.
var (
	// flags take no value, or one only after "=".
	flags = strings.Fields(`consolidate-segments contiguous exclusive external get-user-env help hold ignore-pbs nice no-kill no-requeue
		oom-kill-step overcommit oversubscribe parsable propagate quiet reboot requeue spread-job spread-segments stepmgr test-only
		usage use-min-nodes verbose version wait`)
	valued = strings.Fields(`account acctg-freq array batch bb bbf begin chdir cluster cluster-constraint clusters comment constraint container
		container-id core-spec cores-per-socket cpu-freq cpus-per-gpu cpus-per-task deadline delay-boot dependency distribution error
		exclude export export-file extra extra-node-info gid gpu-bind gpu-freq gpus gpus-per-node gpus-per-socket gpus-per-task gres
		gres-flags hint input job-name kill-on-invalid-dep licenses mail-type mail-user mcs-label mem mem-bind mem-per-cpu mem-per-gpu
		mincpus network nodefile nodelist nodes ntasks ntasks-per-core ntasks-per-gpu ntasks-per-node ntasks-per-socket ntasks-per-tres
		open-mode output partition power prefer priority profile qos reservation segment signal sockets-per-node switches
		tasks-per-node thread-spec threads-per-core time time-min tmp tres-bind tres-per-task uid wait-all-nodes wckey wrap`)
	shortOptions = map[byte]string{
		'A': "account", 'a': "array", 'B': "extra-node-info", 'b': "begin", 'C': "constraint", 'c': "cpus-per-task", 'D': "chdir",
		'd': "dependency", 'e': "error", 'F': "nodefile", 'G': "gpus", 'H': "hold", 'h': "help", 'i': "input", 'J': "job-name",
		'k': "no-kill", 'L': "licenses", 'M': "clusters", 'm': "distribution", 'N': "nodes", 'n': "ntasks", 'O': "overcommit",
		'o': "output", 'p': "partition", 'Q': "quiet", 'q': "qos", 'S': "core-spec", 's': "oversubscribe", 't': "time",
		'V': "version", 'v': "verbose", 'W': "wait", 'w': "nodelist", 'x': "exclude",
	}
)

// argument is one option of sbatch, however it was spelt.
type argument struct {
	// name is its long name in full, and spelt what the user wrote for that.
	name, spelt string
	value       string
	// words is how to give it to sbatch.
	words []string
}

// readArguments reads options as sbatch does: a long one may be abbreviated, and short ones may be run together.
func readArguments(words []string) (arguments []argument, _ error) {
	for len(words) > 0 {
		found, open, err := readWord(words[0])
		if err != nil {
			return nil, err
		}
		words = words[1:]
		last := &found[len(found)-1]
		// Whether a plugin's option takes a value shows only in what follows it.
		ofPlugin := !slices.Contains(valued, last.name)
		switch {
		case !open, ofPlugin && (len(words) == 0 || strings.HasPrefix(words[0], "-")):
		case len(words) == 0:
			return nil, fmt.Errorf("%s lacks its value", last.spelt)
		default:
			last.value, last.words, words = words[0], append(last.words, words[0]), words[1:]
		}
		arguments = append(arguments, found...)
	}
	return arguments, nil
}

// readWord gives the options in one word, and whether the last may take the next word as its value.
func readWord(word string) (found []argument, open bool, _ error) {
	if !strings.HasPrefix(word, "-") || strings.Trim(word, "-") == "" {
		return nil, false, fmt.Errorf("sbatch would take %.64q for the job's script; join it to its option with =, or remove it", word)
	}
	if strings.HasPrefix(word, "--") {
		spelt, value, joined := strings.Cut(word, "=")
		name, err := longName(spelt[2:])
		return []argument{{name, spelt, value, []string{word}}}, !joined && !slices.Contains(flags, name), err
	}
	for rest := word[1:]; rest != ""; rest = rest[1:] {
		name, spelt := shortOptions[rest[0]], "-"+rest[:1]
		switch {
		case name == "":
			return nil, false, fmt.Errorf("sbatch has no option %q, in %.64q; a long option starts with --", spelt, word)
		case slices.Contains(valued, name), name == "no-kill":
			return append(found, argument{name, spelt, rest[1:], []string{"-" + rest}}), len(rest) == 1 && name != "no-kill", nil
		}
		found = append(found, argument{name: name, spelt: spelt, words: []string{spelt}})
	}
	return found, false, nil
}

// longName completes an abbreviation. A name that it does not know stays as it is.
func longName(start string) (string, error) {
	names := slices.DeleteFunc(slices.Concat(flags, valued), func(name string) bool { return !strings.HasPrefix(name, start) })
	switch {
	case len(names) == 0 || slices.Contains(names, start):
		return start, nil
	case len(names) > 1:
		return "", fmt.Errorf("--%s could be --%s; write it in full", start, strings.Join(names[:min(len(names), 6)], " or --"))
	}
	return names[0], nil
}
