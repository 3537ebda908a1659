// The installed tarball, for tests in other folders.

export * from "quorate";
