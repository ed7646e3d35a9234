// Package yamlfile reads the YAML files that users write, strictly. A scalar
// stays the text that was typed until its reader says what it should be, so
// 0.10 keeps its zero and 010 is never 8. Unknown and repeated keys are errors,
// and every error names its file and line.
//
// It departs from YAML in one way: {{name}} is text wherever it stands, where
// YAML would see a map inside a map.
package yamlfile
