// Package backup copies a broker's whole state to one tar archive, and back.
//
// An archive does not depend on the database that it came from. Its entries are, in this order:
//
//	gridbroker-backup.json   the format's number, and the broker's identity
//	tables/NAME.jsonl        each table: a JSON array a row, of integers and of text in base64
//	files/BUCKET/CHECKSUM     the files
//	checksum                 the SHA-256 of the names, sizes and contents of all that came before
package backup
