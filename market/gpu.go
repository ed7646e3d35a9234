package market

import (
	"fmt"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"
)

// GPUType is a model of GPU as a site spells it, such as "a100" or "Tesla V100-PCIE-32GB". Empty is not stated.
type GPUType string

const maxGPUTypeSize = 100

// ParseGPUType reads the name of a type.
func ParseGPUType(text string) (GPUType, error) {
	if text == "" || text != strings.TrimSpace(text) || len(text) > maxGPUTypeSize || !utf8.ValidString(text) || strings.ContainsFunc(text, unicode.IsControl) {
		return "", fmt.Errorf("%.64q cannot be a type of GPU; give one name of at most %d bytes, such as a100", text, maxGPUTypeSize)
	}
	return GPUType(text), nil
}

// Check reports a type that is stated and cannot be one.
func (t GPUType) Check() (err error) {
	if t != "" {
		_, err = ParseGPUType(string(t))
	}
	return err
}

// Is reports whether two names are of one type. Case does not count.
func (t GPUType) Is(other GPUType) bool { return strings.EqualFold(string(t), string(other)) }

var migProfile = regexp.MustCompile(`(?i)[0-9]g[._][0-9]+gb`)

// IsSlice reports whether the type is a part of a GPU under NVIDIA's MIG, such as "1g.10gb".
func (t GPUType) IsSlice() bool { return migProfile.MatchString(string(t)) }
