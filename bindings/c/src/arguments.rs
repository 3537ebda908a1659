//! Pointers with their lengths, in both directions.

use std::any::Any;
use std::ffi::{CStr, CString, OsStr, c_char};
use std::marker::PhantomData;
use std::mem::MaybeUninit;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::str::FromStr;
use std::{ptr, slice};

use zeroize::Zeroizing;

use crate::error::{Failure, QuorateCode, Result};

/// Bytes to read. `data` may be null only if `len` is 0.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct QuorateBytes<'a> {
    data: *const u8,
    len: usize,
    lifetime: PhantomData<&'a [u8]>,
}

/// A list to read. `items` may be null only if `len` is 0.
#[repr(C)]
pub struct QuorateList<'a, T> {
    items: *const T,
    len: usize,
    lifetime: PhantomData<&'a [T]>,
}

/// A string that ends in a zero byte. It is UTF-8, unless it is a path.
#[repr(transparent)]
#[derive(Clone, Copy)]
pub struct QuorateText<'a>(*const c_char, PhantomData<&'a CStr>);

/// Room for a result. A function that takes one also takes `len`, which it sets to the result's length.
///
/// If that is above `capacity`, nothing is written and the error is `QUORATE_CODE_SHORT_BUFFER`. So an empty
/// buffer, whose `data` may be null, asks for the length.
#[repr(C)]
pub struct QuorateBuffer<'a> {
    data: *mut u8,
    capacity: usize,
    lifetime: PhantomData<&'a mut [u8]>,
}

/// # Safety
///
/// Unless it is null, `items` points to `len` values that stay as they are for `'a`.
unsafe fn read<'a, T>(items: *const T, len: usize, name: &str) -> Result<&'a [T]> {
    if len == 0 {
        Ok(&[])
    } else if items.is_null() {
        Err(Failure::null(name))
    } else if len.checked_mul(size_of::<T>()).is_none_or(|size| size > isize::MAX as usize) {
        Err(Failure::invalid(name, format!("no object has the length {len}")))
    } else {
        // SAFETY: The caller vouches for the values, and the checks above for the rest.
        Ok(unsafe { slice::from_raw_parts(items, len) })
    }
}

impl<'a> From<&'a [u8]> for QuorateBytes<'a> {
    fn from(bytes: &'a [u8]) -> Self {
        Self { data: bytes.as_ptr(), len: bytes.len(), lifetime: PhantomData }
    }
}

impl<'a> QuorateBytes<'a> {
    pub(crate) fn get(self, name: &str) -> Result<&'a [u8]> {
        // SAFETY: It was made from a slice, or by a C caller under the header's rules.
        unsafe { read(self.data, self.len, name) }
    }

    pub(crate) fn array<const N: usize>(self, name: &str) -> Result<&'a [u8; N]> {
        let wrong_length =
            |_| Failure::invalid(name, format!("it has {} bytes, and must have {N}", self.len));
        self.get(name)?.try_into().map_err(wrong_length)
    }

    /// As [`Self::array`], but it may be empty.
    pub(crate) fn optional<const N: usize>(self, name: &str) -> Result<Option<[u8; N]>> {
        (self.len > 0).then(|| self.array(name).copied()).transpose()
    }
}

impl<'a, T> From<&'a [T]> for QuorateList<'a, T> {
    fn from(items: &'a [T]) -> Self {
        Self { items: items.as_ptr(), len: items.len(), lifetime: PhantomData }
    }
}

impl<'a, T> QuorateList<'a, T> {
    pub(crate) fn get(&self, name: &str) -> Result<&'a [T]> {
        // SAFETY: It was made from a slice, or by a C caller under the header's rules.
        unsafe { read(self.items, self.len, name) }
    }

    pub(crate) fn map<U>(&self, name: &str, convert: impl FnMut(&'a T) -> Result<U>) -> Result<Vec<U>> {
        self.get(name)?.iter().map(convert).collect()
    }
}

impl<'a> From<&'a CStr> for QuorateText<'a> {
    fn from(text: &'a CStr) -> Self {
        Self(text.as_ptr(), PhantomData)
    }
}

impl<'a> QuorateText<'a> {
    fn bytes(self, name: &str) -> Result<&'a [u8]> {
        if self.0.is_null() {
            return Err(Failure::null(name));
        }
        // SAFETY: It was made from a `CStr`, or by a C caller under the header's rules.
        Ok(unsafe { CStr::from_ptr(self.0) }.to_bytes())
    }

    pub(crate) fn get(self, name: &str) -> Result<&'a str> {
        str::from_utf8(self.bytes(name)?).map_err(|_| Failure::invalid(name, "it is not UTF-8"))
    }

    /// An empty path would stand for the working directory, which nobody means.
    pub(crate) fn path(self, name: &str) -> Result<&'a Path> {
        match self.bytes(name)? {
            [] => Err(Failure::invalid(name, "the path is empty")),
            bytes => Ok(Path::new(OsStr::from_bytes(bytes))),
        }
    }

    pub(crate) fn parse<T: FromStr<Err = quorate::Error>>(self, name: &str) -> Result<T> {
        Ok(self.get(name)?.parse()?)
    }

    /// As [`Self::parse`], but null gives `default`.
    pub(crate) fn parse_or<T: FromStr<Err = quorate::Error>>(self, name: &str, default: T) -> Result<T> {
        if self.0.is_null() { Ok(default) } else { self.parse(name) }
    }
}

impl<'a> From<&'a mut [u8]> for QuorateBuffer<'a> {
    fn from(room: &'a mut [u8]) -> Self {
        Self { data: room.as_mut_ptr(), capacity: room.len(), lifetime: PhantomData }
    }
}

impl QuorateBuffer<'_> {
    /// Checks the pointers, and only then makes the result.
    pub(crate) fn fill<B: AsRef<[u8]>>(
        self,
        len: Option<&mut MaybeUninit<usize>>,
        make: impl FnOnce() -> Result<B>,
    ) -> Result<()> {
        let len = required(len, "len")?.write(0);
        if self.data.is_null() && self.capacity > 0 {
            return Err(Failure::null("buffer"));
        }
        let made = make()?;
        let bytes = made.as_ref();
        *len = bytes.len();
        if *len > self.capacity {
            let problem = format!("the buffer has room for {} bytes, and {len} are needed", self.capacity);
            return Err(Failure::new(QuorateCode::ShortBuffer, problem));
        }
        // SAFETY: It was made from a slice or under the header's rules, and has room. Null takes no bytes.
        unsafe { ptr::copy(bytes.as_ptr(), self.data, bytes.len()) };
        Ok(())
    }
}

/// A pointer that must not be null.
pub(crate) fn required<T>(pointer: Option<T>, name: &str) -> Result<T> {
    pointer.ok_or_else(|| Failure::null(name))
}

/// What the pointers of a struct from this library lead to. It is freed with that struct.
#[derive(Default)]
pub struct QuorateMemory(Vec<Box<dyn Any>>);

/// Each of these gives a pointer that is `'static` only in name. It goes into a private field of the struct
/// that owns this memory, and no Rust code reads it again.
impl QuorateMemory {
    /// The copy is wiped when it is freed, since it may be a plaintext.
    pub(crate) fn bytes(&mut self, bytes: &[u8]) -> QuorateBytes<'static> {
        let (mut data, len) = (ptr::null(), bytes.len());
        if len > 0 {
            let copy = Zeroizing::new(bytes.to_vec());
            data = copy.as_ptr();
            self.0.push(Box::new(copy));
        }
        QuorateBytes { data, len, lifetime: PhantomData }
    }

    pub(crate) fn list<T: 'static>(&mut self, list: Vec<T>) -> QuorateList<'static, T> {
        let (mut items, len) = (ptr::null(), list.len());
        if len > 0 {
            items = list.as_ptr();
            self.0.push(Box::new(list));
        }
        QuorateList { items, len, lifetime: PhantomData }
    }

    pub(crate) fn text(&mut self, text: impl ToString) -> QuorateText<'static> {
        let text =
            CString::new(text.to_string().replace('\0', "\\0")).unwrap_or_default().into_bytes_with_nul();
        let pointer = text.as_ptr().cast();
        self.0.push(Box::new(text));
        QuorateText(pointer, PhantomData)
    }
}
