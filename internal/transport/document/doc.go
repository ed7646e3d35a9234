// Package document writes and reads the JSON of the API as a stream. The text is that of encoding/json, but the
// rows of a sweep go straight from and to an api.Table, so that a large table is never held as JSON.
package document
