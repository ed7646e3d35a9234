package textfile

import (
	"os"
	"strings"
	"testing"
)

func TestRead(t *testing.T) {
	t.Chdir(t.TempDir())
	const clean = "a\né\n"
	for name, c := range map[string]struct{ content, wantError string }{
		"UTF-8":               {content: clean},
		"BOM and CRLF":        {content: "\ufeffa\r\né\r\n"},
		"UTF-16 with a BOM":   {content: "\xff\xfea\x00\n\x00\xe9\x00\n\x00"},
		"Windows-1252":        {"a\n\xe9\n", "file:2: this line is not in UTF-8; save"},
		"BOM, then not UTF-8": {"\ufeffa\n\xe9\n", "file:2: this line is not in UTF-8; save"},
		"a workbook":          {"PK\x03\x04\x00", "file:1: this is not a text file"},
		"past the limit":      {strings.Repeat("a", 17), "file: the file is larger than the limit of 16 B"},
	} {
		if err := os.WriteFile("file", []byte(c.content), 0o600); err != nil {
			t.Fatal(err)
		}
		text, err := Read("file", 16)
		if c.wantError == "" && (text != clean || err != nil) {
			t.Errorf("%s: got %q, %v", name, text, err)
		}
		if c.wantError != "" && (err == nil || !strings.HasPrefix(err.Error(), c.wantError)) {
			t.Errorf("%s: got %q, %v; want %q", name, text, err, c.wantError)
		}
	}
}

func TestReadNamesAMissingFileOnce(t *testing.T) {
	t.Chdir(t.TempDir())
	if _, err := Read("gone.csv", 16); err == nil || err.Error() != "gone.csv: no such file or directory" {
		t.Errorf("got %v", err)
	}
}
