// Package selection reads the two ways in which users pick tasks: by name, such as 3,7-9 or
// align/12, and by the value of a parameter, such as seed=4.
package selection
