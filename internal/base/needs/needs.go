package needs

import (
	"os"
	"os/exec"
	"testing"
)

// Variable gives the value of a variable that a script in .ci/services exports.
func Variable(t testing.TB, name string) string {
	t.Helper()
	value := os.Getenv(name)
	if value == "" {
		Missing(t, name+" is not set; the scripts in .ci/services start the service and print it")
	}
	return value
}

// Program gives the path of a program.
func Program(t testing.TB, name string) string {
	t.Helper()
	path, err := exec.LookPath(name)
	if err != nil {
		Missing(t, name+" is not installed")
	}
	return path
}

// Missing ends a test that this machine cannot run.
func Missing(t testing.TB, why string) {
	t.Helper()
	if os.Getenv("GRIDBROKER_TEST_ALL") != "" {
		t.Fatal(why)
	}
	t.Skip(why)
}

// Data gives the folder of public logs and benchmark instances. They belong to
// others and are not in the repository, so even CI may have to do without.
func Data(t testing.TB) string {
	t.Helper()
	folder := os.Getenv("GRIDBROKER_DATA")
	if folder == "" {
		t.Skip("GRIDBROKER_DATA does not name the folder of the benchmark data")
	}
	return folder
}
