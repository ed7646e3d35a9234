// Package textfile reads the text files that users write, and formats errors about them as file:line: message.
package textfile
