package textfile

import (
	"bytes"
	"compress/gzip"
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"testing/iotest"

	"github.com/gridbroker/gridbroker/units"
)

func compressed(text string) string {
	var packed bytes.Buffer
	writer := gzip.NewWriter(&packed)
	io.WriteString(writer, text)
	writer.Close()
	return packed.String()
}

func readWhole(stream Stream, limits Limits) (string, error) {
	text, size, err := stream.Open(limits)
	if err != nil {
		return "", err
	}
	content := make([]byte, size)
	_, err = io.ReadFull(text, content)
	return string(content), err
}

func TestAStreamIsRefusedJustPastEachLimit(t *testing.T) {
	lines := Limits{Size: 40, Line: 8, Entries: 2, EntryName: "jobs", Header: 1, Comment: ';', Advice: "cut it"}
	json := Limits{Size: 40, Entries: 2, EntryName: "jobs", JSON: true}
	for _, test := range []struct {
		limits     Limits
		text, want string
	}{
		{lines, "head\n ; note\n\r\n 1\n1234567\n", ""},
		{lines, "head\n ; note\n\r\n 1\n2\n3", "f:6: there are more jobs than the limit of 2; cut it"},
		{lines, "1\n12345678\n", "f:2: the line is longer"},
		{lines, strings.Repeat("\n", 40), ""},
		{lines, strings.Repeat("\n", 41), "f: the text is larger than the limit"},
		{json, `{"a": [[1, 2], "\",,\\"], "b": {}}`, ""},
		{json, "{\"a\": [\"\\\\\",\n2, 3]}", "f:2: there are more jobs"},
	} {
		for _, stored := range []string{test.text, compressed(test.text)} {
			got, err := readWhole(NewStream("f", strings.NewReader(stored), 0), test.limits)
			if test.want == "" && (err != nil || got != test.text) || test.want != "" && (err == nil || !strings.Contains(err.Error(), test.want)) {
				t.Errorf("%q gives %q, %v; want %q", stored, got, err, test.want)
			}
		}
		byBytes := &survey{Limits: test.limits}
		_, err := io.Copy(byBytes, iotest.OneByteReader(strings.NewReader(test.text)))
		if (err != nil) != (test.want != "" && !strings.HasPrefix(test.want, "f: ")) {
			t.Errorf("%q, byte by byte: %v", test.text, err)
		}
	}
}

func TestBlankLinesAndCommentsHaveALimit(t *testing.T) {
	for _, filler := range []string{strings.Repeat(" ", 1023) + "\n", ";" + strings.Repeat("x", 1022) + "\n", strings.Repeat(" ", 1024)} {
		stored := strings.Repeat(compressed(strings.Repeat(filler, 1024)), 65)
		_, err := readWhole(NewStream("f", strings.NewReader(stored), 0), Limits{Size: units.GiB, Comment: ';'})
		if err == nil || !strings.Contains(err.Error(), "blank lines and comments") {
			t.Errorf("%.5q: %v", filler, err)
		}
	}
}

func TestAPipeIsReadLikeAFile(t *testing.T) {
	path, want := filepath.Join(t.TempDir(), "pipe"), strings.Repeat("a line\n", 100_000)
	if err := syscall.Mkfifo(path, 0o600); err != nil {
		t.Fatal(err)
	}
	go os.WriteFile(path, []byte(want), 0)
	got, err := ReadStream(path, func(stream Stream) (string, error) {
		if opening := stream.Opening(); !bytes.HasPrefix(opening, []byte("a line\n")) {
			t.Errorf("it opens with %.20q", opening)
		}
		return readWhole(stream, Limits{Size: units.MiB})
	})
	if err != nil || got != want {
		t.Errorf("got %d bytes of %d, %v", len(got), len(want), err)
	}
}

func TestCRLFBecomesLFWhereverItFalls(t *testing.T) {
	text := strings.Repeat("ab\r\r\n", 5000) + "\r"
	if got, err := ReadFrom(strings.NewReader(text), "f", units.Bytes(len(text))); err != nil || got != strings.ReplaceAll(text, "\r\n", "\n") {
		t.Errorf("got %d bytes, %v", len(got), err)
	}
}
