package apptainer

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gridbroker/gridbroker/internal/base/environ"
	"github.com/gridbroker/gridbroker/internal/base/homedir"
)

// Silent is the option that has the program print only its errors.
const Silent = "--silent"

// Program is the path of apptainer or singularity.
type Program string

// Find looks for the program that a site names, or else for either, on the PATH of each environment in turn.
func Find(named string, environments ...environ.List) (Program, error) {
	names := []string{"apptainer", "singularity"}
	if named != "" {
		names = []string{homedir.Expand(named)}
	}
	for _, environment := range environments {
		for _, name := range names {
			if path, err := environment.LookPath(name); err == nil {
				return Program(path), nil
			}
		}
	}
	if named != "" {
		return "", fmt.Errorf("it has no Apptainer: %s is not on its PATH", named)
	}
	return "", errors.New("it has no Apptainer: neither apptainer nor singularity is on its PATH; the site's setup can load it")
}

// Environment gives one in which the program finds its helpers. Outside a system's packages they lie beside it.
func (p Program) Environment(base environ.List) environ.List {
	real, err := filepath.EvalSymlinks(string(p))
	if err != nil {
		return base
	}
	path := strings.TrimPrefix(base.Get("PATH")+":"+filepath.Dir(real), ":")
	return append(slices.DeleteFunc(slices.Clone(base), func(variable string) bool { return strings.HasPrefix(variable, "PATH=") }), "PATH="+path)
}

// Forced gives the variable that makes NAME=VALUE hold in the container, even if the image sets that name.
func (p Program) Forced(variable string) string {
	if strings.HasPrefix(filepath.Base(string(p)), "singularity") {
		return "SINGULARITYENV_" + variable
	}
	return "APPTAINERENV_" + variable
}

// GPUs is the option that brings the node's GPU libraries and devices into a container.
type GPUs string

const (
	NoGPUs GPUs = ""
	NVIDIA GPUs = "--nv"
	AMD    GPUs = "--rocm"
)

// Container is an image, with what it is to have of the node.
type Container struct {
	Image string
	// Shared lists the files and folders that it sees, under the node's own paths.
	Shared []string
	GPUs   GPUs
}

// Exec gives the words that run a command in a container, starting in a folder.
func (p Program) Exec(c Container, folder string, command ...string) []string {
	// Its warnings would be taken for the task's, and without --no-eval it runs what the variables' values spell.
	words := []string{string(p), Silent, "exec", "--no-eval", "--pwd", folder}
	if c.GPUs != NoGPUs {
		words = append(words, string(c.GPUs))
	}
	for _, path := range c.Shared {
		// This is a line of CSV. Unlike --bind, it takes paths with commas and colons.
		words = append(words, "--mount", fmt.Sprintf(`type=bind,"src=%[1]s","dst=%[1]s"`, strings.ReplaceAll(path, `"`, `""`)))
	}
	return slices.Concat(words, []string{c.Image}, command)
}
