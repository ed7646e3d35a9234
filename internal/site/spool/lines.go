package spool

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"io"
	"os"
	"strconv"
)

// A record is one line: "CHECKSUM NUMBER JSON\n". Numbers count from 1, and the
// checksum is the CRC-32 of the rest of the line, in eight hex digits.
const checksumWidth = len("01234567 ")

// tornLineEnd closes a half-written line. A bare newline would not do: it could turn
// a record that its writer has given up into a whole one.
const tornLineEnd = " torn\n"

// appendLine appends the record with this number to lines.
func appendLine[T any](lines []byte, number int64, value T) ([]byte, error) {
	payload, err := json.Marshal(value)
	if err != nil {
		return lines, err
	}
	body := fmt.Appendf(nil, "%d %s", number, payload)
	return fmt.Appendf(lines, "%08x %s\n", crc32.ChecksumIEEE(body), body), nil
}

// parseLine takes apart a line, given with its newline, if it is a whole record.
func parseLine(line []byte) (number int64, payload []byte, whole bool) {
	line, ended := bytes.CutSuffix(line, []byte("\n"))
	if !ended || len(line) < checksumWidth {
		return 0, nil, false
	}
	checksum, body := line[:checksumWidth], line[checksumWidth:]
	if !bytes.Equal(checksum, fmt.Appendf(nil, "%08x ", crc32.ChecksumIEEE(body))) {
		return 0, nil, false
	}
	digits, payload, _ := bytes.Cut(body, []byte(" "))
	number, err := strconv.ParseInt(string(digits), 10, 64)
	return number, payload, err == nil
}

// cursor is a reader's place in a file of records.
type cursor[T any] struct {
	// records counts those read, and offset is the end of the last of them.
	records int64
	offset  int64
}

// read hands each new record of a file to take, until take declines one, which
// stays unread. It opens the file anew: that makes NFS show another host's writes.
func (c *cursor[T]) read(path string, take func(T) bool) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	if _, err := file.Seek(c.offset, io.SeekStart); err != nil {
		return err
	}
	if err := c.scan(file, take); err != nil {
		return fmt.Errorf("read %s: %w", path, err)
	}
	return nil
}

// scan reads the bytes that follow the cursor. It moves past a broken line only
// on finding the next number beyond it: until then the line may be one that is
// still being written, or a hole that NFS has yet to fill.
func (c *cursor[T]) scan(rest io.Reader, take func(T) bool) error {
	lines := bufio.NewReader(rest)
	for offset := c.offset; ; {
		line, err := lines.ReadBytes('\n')
		if err == io.EOF {
			return nil
		} else if err != nil {
			return err
		}
		offset += int64(len(line))
		number, payload, whole := parseLine(line)
		if !whole || number != c.records+1 {
			continue
		}
		var value T
		if err := json.Unmarshal(payload, &value); err != nil {
			return fmt.Errorf("record %d: %w", number, err)
		}
		if !take(value) {
			return nil
		}
		c.records, c.offset = number, offset
	}
}

// readSingleRecord reads a file that was put in place whole, with one record.
func readSingleRecord[T any](path string) (T, error) {
	var sole T
	var place cursor[T]
	err := place.read(path, func(value T) bool { sole = value; return true })
	if err == nil && place.records == 0 {
		err = fmt.Errorf("%s is damaged", path)
	}
	return sole, err
}
