package outfile

import (
	"context"
	"errors"
	"io"
	"os"
	"strings"
	"testing"
)

func wantFolder(t *testing.T, want string) {
	t.Helper()
	var got []string
	entries, _ := os.ReadDir(".")
	for _, entry := range entries {
		content, _ := os.ReadFile(entry.Name())
		got = append(got, entry.Name()+"="+string(content))
	}
	if strings.Join(got, " ") != want {
		t.Errorf("the folder has %q, want %s", got, want)
	}
}

func TestAFailureOrAnInterruptLeavesTheOldFiles(t *testing.T) {
	t.Chdir(t.TempDir())
	if err := Write(t.Context(), Bytes("a", []byte("old"))); err != nil {
		t.Fatal(err)
	}
	ctx, interrupt := context.WithCancel(t.Context())
	for _, want := range []error{io.ErrShortWrite, context.Canceled} {
		err := Write(ctx, Bytes("a", []byte("new")), File{"b", func(w io.Writer) error {
			_, _ = io.WriteString(w, "half")
			if want == context.Canceled {
				interrupt()
				return Bytes("", []byte("more")).Write(w)
			}
			return want
		}})
		if !errors.Is(err, want) || !strings.HasPrefix(err.Error(), "b: ") {
			t.Errorf("got %v, want %v", err, want)
		}
		wantFolder(t, "a=old")
	}
	interrupt()
}

func TestLinksPermissionsAndDevicesStay(t *testing.T) {
	t.Chdir(t.TempDir())
	err := errors.Join(os.WriteFile("a", []byte("older"), 0o600), os.Symlink("a", "link"), os.Symlink(os.DevNull, "null"))
	if err = errors.Join(err, Write(t.Context(), Bytes("link", []byte("new")), Bytes("null", []byte("gone")))); err != nil {
		t.Fatal(err)
	}
	wantFolder(t, "a=new link=new null=")
	if info, err := os.Stat("a"); err != nil || info.Mode().Perm() != 0o600 {
		t.Error(info, err)
	}
}

func TestTheFileOfStdoutIsNotReplaced(t *testing.T) {
	t.Chdir(t.TempDir())
	file, err := os.OpenFile("out", os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o666)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	stdout := os.Stdout
	os.Stdout = file
	err = Write(t.Context(), Bytes("out", []byte("table")))
	os.Stdout = stdout
	if err = errors.Join(err, Bytes("", []byte(",summary")).Write(file)); err != nil {
		t.Fatal(err)
	}
	wantFolder(t, "out=table,summary")
}

func TestCheckLeavesNothing(t *testing.T) {
	t.Chdir(t.TempDir())
	for path, ok := range map[string]bool{"a": true, ".": false, "missing/a": false} {
		if err := Check(path); (err == nil) != ok {
			t.Errorf("%s: %v", path, err)
		}
	}
	wantFolder(t, "")
}
