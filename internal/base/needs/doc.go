// Package needs lets a test ask for a real component. Without it the test is
// skipped, unless GRIDBROKER_TEST_ALL is set, as it is in CI: then it fails.
package needs
