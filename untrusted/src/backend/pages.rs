//! Puts an image where Linux will take its pages from.

/// The size of an enclave's pages.
const PAGE: usize = 4096;

/// Gives `load` a copy of the image that starts on a page.
///
/// Intel's runtime patches the image, and passes pointers into it to `SGX_IOC_ENCLAVE_ADD_PAGES`, which
/// refuses a source that is not page-aligned. The simulator takes any address, so it would not notice.
pub(super) fn with_aligned_copy<T>(image: &[u8], load: impl FnOnce(&mut [u8]) -> T) -> T {
    let mut buffer = vec![0; image.len() + PAGE];
    let padding = buffer.as_ptr().addr().wrapping_neg() % PAGE;
    let copy = buffer.split_at_mut(padding).1.split_at_mut(image.len()).0;
    copy.copy_from_slice(image);
    load(copy)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_image_reaches_the_runtime_whole_and_page_aligned() {
        // Allocators place small and large blocks in different ways.
        for length in [1, 100, PAGE - 1, PAGE, PAGE + 1, 100_000, 3 << 20] {
            let image: Vec<u8> = (0..length).map(|at| (at % 251) as u8).collect();
            let (offset, whole) =
                with_aligned_copy(&image, |copy| (copy.as_ptr().addr() % 4096, *copy == *image));
            assert_eq!((offset, whole), (0, true), "{length} bytes");
        }
    }
}
