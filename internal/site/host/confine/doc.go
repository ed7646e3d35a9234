// Package confine keeps a lease's processes from the rest of the machine, with Linux's user namespaces.
//
// There are two layers. A worker starts in namespaces of its own ([Isolate]), and trades the machine's
// files for a [View] ([Enter]). It then starts each task from a [Room]: a thread that lacks the worker's
// own files too. A child inherits all that from its thread, so no program runs in between.
//
// The worker keeps one capability, which its tasks lack. So they cannot trace it, or read its entries in /proc.
package confine
