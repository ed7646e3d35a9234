// Package textfile reads the text files that users write, and words errors
// about them as file:line: message.
package textfile
