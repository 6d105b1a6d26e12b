//! Macros that turn one line into one safe method, and the conversions that they use.
//!
//! Soundness rests on two rules of isl: every function accepts a null object, and a function either takes
//! (`__isl_take`) or keeps (`__isl_keep`) an argument. Each binding must match isl's header in both.

use std::ffi::{CString, c_char, c_int, c_long, c_uint, c_void};

use super::context::{Error, Result, context, copy_text, last_error};

pub(super) type Raw = *mut c_void;

/// Declares functions of isl by their usual names, and links them to our own build of it. A plain `extern` block
/// would link to the build of isl-rs, whose objects have another layout.
macro_rules! declare {
    ($(fn $function:ident $arguments:tt $(-> $result:ty)?;)*) => {
        unsafe extern "C" {$(
            #[link_name = concat!("scop_", stringify!($function))]
            fn $function $arguments $(-> $result)?;
        )*}
    };
}

/// isl's parser recurses once for each bracket and sign.
const MAX_NESTING: usize = 100;

declare! {
    fn isl_val_int_from_si(context: Raw, value: c_long) -> Raw;
    fn isl_val_read_from_str(context: Raw, text: *const c_char) -> Raw;
    fn isl_val_is_int(value: Raw) -> c_int;
    fn isl_val_cmp_si(value: Raw, other: c_long) -> c_int;
    fn isl_val_get_num_si(value: Raw) -> c_long;
    fn isl_val_free(value: Raw) -> Raw;
}

unsafe extern "C" {
    fn free(memory: *mut c_void);
}

/// A Rust value as the argument of an isl function.
pub(super) trait Argument: Sized {
    type Raw;
    /// For a function that takes the argument.
    fn take(self) -> Self::Raw;
    /// For a function that keeps it.
    fn keep(self) -> Self::Raw {
        self.take()
    }
}

/// The result of an isl function as a Rust value.
pub(super) trait Returned {
    type Raw;
    /// # Safety
    /// `raw` was just returned by isl, with the ownership that the implementing type expects.
    unsafe fn from_raw(raw: Self::Raw) -> Self;
}

impl Argument for usize {
    type Raw = c_uint;
    fn take(self) -> c_uint {
        self as c_uint
    }
}

impl Argument for i32 {
    type Raw = c_int;
    fn take(self) -> c_int {
        self
    }
}

/// An `isl_val`.
impl Argument for i128 {
    type Raw = Raw;
    fn take(self) -> Raw {
        // SAFETY: the context is live, and the text ends in a NUL.
        unsafe {
            match c_long::try_from(self) {
                Ok(small) => isl_val_int_from_si(context(), small),
                Err(_) => isl_val_read_from_str(context(), format!("{self}\0").as_ptr().cast()),
            }
        }
    }
}

/// An `isl_bool`.
impl Returned for Result<bool> {
    type Raw = c_int;
    unsafe fn from_raw(raw: c_int) -> Self {
        if raw < 0 { Err(last_error()) } else { Ok(raw > 0) }
    }
}

/// An `isl_size`; 0 for a poisoned object.
impl Returned for usize {
    type Raw = c_int;
    unsafe fn from_raw(raw: c_int) -> Self {
        raw.max(0) as usize
    }
}

/// A name that isl keeps.
impl Returned for Option<String> {
    type Raw = *const c_char;
    unsafe fn from_raw(raw: *const c_char) -> Self {
        // SAFETY: by the contract.
        unsafe { copy_text(raw) }
    }
}

/// A string that isl gives away.
impl Returned for Result<String> {
    type Raw = *mut c_char;
    unsafe fn from_raw(raw: *mut c_char) -> Self {
        // SAFETY: by the contract; isl allocates with `malloc`.
        unsafe {
            let text = copy_text(raw).ok_or_else(last_error);
            free(raw.cast());
            text
        }
    }
}

/// An `isl_val`; `None` unless it is an integer that fits.
impl Returned for Result<Option<i64>> {
    type Raw = Raw;
    unsafe fn from_raw(raw: Raw) -> Self {
        if raw.is_null() {
            return Err(last_error());
        }
        // SAFETY: `raw` is a value that we own.
        unsafe {
            let fits = isl_val_is_int(raw) > 0
                && isl_val_cmp_si(raw, c_long::MAX) <= 0
                && isl_val_cmp_si(raw, -c_long::MAX) >= 0;
            let value = fits.then(|| isl_val_get_num_si(raw) as i64);
            isl_val_free(raw);
            Ok(value)
        }
    }
}

/// `text` for isl's parser, unless the parser would misread it or overflow the stack.
pub(super) fn parser_input(text: &str) -> Result<CString> {
    let (mut brackets, mut signs) = (0usize, 0);
    for token in text.split_inclusive(|c: char| !c.is_alphanumeric()).map(str::trim).filter(|t| !t.is_empty()) {
        brackets += usize::from(token.ends_with(['(', '[', '{', '?']));
        brackets = brackets.saturating_sub(usize::from(token.ends_with([')', ']', '}'])));
        signs = if matches!(token, "-" | "!" | "not") { signs + 1 } else { 0 };
        if brackets + signs > MAX_NESTING {
            return Err(Error::Invalid(format!("nested more than {MAX_NESTING} deep")));
        }
    }
    if text.split_once('}').is_none_or(|(_, rest)| !rest.trim().is_empty()) {
        return Err(Error::Invalid("expected one pair of braces, and nothing after it".into()));
    }
    CString::new(text).map_err(|_| Error::Invalid("contains a NUL character".into()))
}

/// Declares an owning handle. The raw pointer keeps it from being `Send` or `Sync`; null means poisoned.
macro_rules! object {
    ($(#[$doc:meta])* $name:ident: $copy:ident, $free:ident $(, $print:ident $(, $read:ident $(, $shortcut:path)?)?)?) => {
        $(#[$doc])*
        pub struct $name(pub(super) $crate::isl::binding::Raw);

        const _: () = {
            use $crate::isl::binding::{Argument, Raw, Returned};
            declare! {
                fn $copy(object: Raw) -> Raw;
                fn $free(object: Raw) -> Raw;
            }
            impl Clone for $name {
                fn clone(&self) -> Self {
                    Self(self.take())
                }
            }
            impl Drop for $name {
                fn drop(&mut self) {
                    // SAFETY: the handle owns one reference.
                    unsafe { $free(self.0) };
                }
            }
            impl Argument for &$name {
                type Raw = Raw;
                fn take(self) -> Raw {
                    // SAFETY: the pointer is null or live.
                    unsafe { $copy(self.0) }
                }
                fn keep(self) -> Raw {
                    self.0
                }
            }
            impl Returned for $name {
                type Raw = Raw;
                unsafe fn from_raw(raw: Raw) -> Self {
                    Self(raw)
                }
            }
        };
        $(
            methods! { keep $name: text = $print() -> $crate::isl::Result<String>; }
            impl std::fmt::Display for $name {
                fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                    f.write_str(self.text().as_deref().unwrap_or("<poisoned>"))
                }
            }
            impl std::fmt::Debug for $name {
                fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                    std::fmt::Display::fmt(self, f)
                }
            }
            $(impl std::str::FromStr for $name {
                type Err = $crate::isl::Error;
                fn from_str(text: &str) -> $crate::isl::Result<Self> {
                    None$(.or($shortcut(text).filter(|read| !read.0.is_null())))?.map_or_else(|| Self::read(text), Ok)
                }
            }
            impl $name {
                pub(super) fn read(text: &str) -> $crate::isl::Result<Self> {
                    use $crate::isl::{binding::Raw, context};
                    declare! { fn $read(context: Raw, text: *const std::ffi::c_char) -> Raw; }
                    let text = $crate::isl::binding::parser_input(text)?;
                    // SAFETY: the context is live and `text` is a C string.
                    let parsed = Self(unsafe { $read(context::context(), text.as_ptr()) });
                    if parsed.0.is_null() { Err(context::last_error()) } else { Ok(parsed) }
                }
            })?
        )?
    };
}

/// Calls an isl function, passing every argument by `take` or by `keep`.
macro_rules! call {
    ($pass:ident $function:ident($($argument:ident: $type:ty),*) -> $result:ty) => {{
        use $crate::isl::binding::{Argument, Returned};
        declare! { fn $function($($argument: <$type as Argument>::Raw),*) -> <$result as Returned>::Raw; }
        // SAFETY: the declaration matches isl's header, and each object is null or live.
        unsafe { <$result as Returned>::from_raw($function($(Argument::$pass($argument)),*)) }
    }};
}

/// Binds functions whose first argument is the receiver.
macro_rules! methods {
    ($pass:ident $name:ident: $($method:ident = $function:ident($($argument:ident: $type:ty),*) -> $result:ty;)*) => {
        impl $name {$(
            #[doc = concat!("`", stringify!($function), "`.")]
            #[must_use = "isl operations return their result"]
            pub fn $method(&self, $($argument: $type),*) -> $result {
                let this = self;
                call!($pass $function(this: &$name $(, $argument: $type)*) -> $result)
            }
        )*}
    };
}

/// Binds functions that take their arguments and make a `$name`.
macro_rules! constructors {
    ($name:ident: $($method:ident = $function:ident($($argument:ident: $type:ty),*);)*) => {
        impl $name {$(
            #[doc = concat!("`", stringify!($function), "`.")]
            pub fn $method($($argument: $type),*) -> $name {
                call!(take $function($($argument: $type),*) -> $name)
            }
        )*}
    };
}

/// Binds a `foreach` function as a method that collects its items, which are one object or a pair.
macro_rules! collector {
    ($name:ident: $method:ident = $function:ident -> ($($item:ident: $type:ident),*)) => {
        #[allow(unused_parens)]
        impl $name {
            #[doc = concat!("The items of `", stringify!($function), "`.")]
            pub fn $method(&self) -> $crate::isl::Result<Vec<($($type),*)>> {
                use std::ffi::c_int;
                use $crate::isl::binding::Raw;
                declare! { fn $function(this: Raw, visit: unsafe extern "C" fn($($item: Raw,)* Raw) -> c_int, user: Raw) -> c_int; }
                unsafe extern "C" fn visit($($item: Raw,)* items: Raw) -> c_int {
                    // SAFETY: `items` is the vector below, and isl gives the objects away.
                    unsafe { (*items.cast::<Vec<($($type),*)>>()).push(($($type($item)),*)) };
                    0
                }
                let mut items: Vec<($($type),*)> = Vec::new();
                // SAFETY: the vector outlives the call.
                let status = unsafe { $function(self.0, visit, (&raw mut items).cast()) };
                if status < 0 { Err($crate::isl::context::last_error()) } else { Ok(items) }
            }
        }
    };
}

/// The thread's context as an argument.
pub(super) struct Context;

impl Argument for Context {
    type Raw = Raw;
    fn take(self) -> Raw {
        context()
    }
}

/// An argument that is taken by a function that keeps its others.
pub(super) struct Taken<T>(pub T);

impl<T: Argument> Argument for Taken<T> {
    type Raw = T::Raw;
    fn take(self) -> T::Raw {
        self.0.take()
    }
}
