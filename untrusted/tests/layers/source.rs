//! Reads a crate's library code as tokens, and works out which module each path leads to.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use proc_macro2::{Delimiter, TokenStream, TokenTree};

/// A path's names. For a module they begin below the crate's root.
pub type Names = Vec<String>;

/// A path, as it is written somewhere.
pub struct Mention {
    /// The file, below `src`.
    pub file: String,
    pub module: Names,
    pub path: Names,
}

/// A crate without its tests, comments and strings.
#[derive(Default)]
pub struct Source {
    pub modules: BTreeSet<Names>,
    /// Every path. A lone name is a path too.
    pub mentions: Vec<Mention>,
    /// What each `use` brings into a module, under each name.
    imports: BTreeMap<(Names, String), Names>,
}

fn is_punct(token: Option<&TokenTree>, wanted: char) -> bool {
    matches!(token, Some(TokenTree::Punct(punct)) if punct.as_char() == wanted)
}

fn is_block(token: &TokenTree) -> bool {
    matches!(token, TokenTree::Group(group) if group.delimiter() == Delimiter::Brace)
}

/// Takes the path that `tokens` begin with, or all paths of a `use` tree. Each comes with the name that it binds.
fn take_paths(tokens: &mut &[TokenTree], mut path: Names, out: &mut Vec<(Names, String)>) {
    while let [TokenTree::Ident(name), rest @ ..] = tokens {
        path.extend((name != "self" || path.is_empty()).then(|| name.to_string()));
        *tokens = rest;
        if !(is_punct(rest.first(), ':') && is_punct(rest.get(1), ':')) {
            break;
        }
        *tokens = &rest[2..];
        if let [TokenTree::Group(list), rest @ ..] = tokens {
            let list: Vec<_> = list.stream().into_iter().collect();
            for mut branch in
                list.split(|token| is_punct(Some(token), ',')).filter(|branch| !branch.is_empty())
            {
                take_paths(&mut branch, path.clone(), out);
            }
            return *tokens = rest;
        }
    }
    let name = match tokens {
        [TokenTree::Ident(word), TokenTree::Ident(alias), ..] if word == "as" => alias.to_string(),
        _ => path.last().cloned().unwrap_or_default(),
    };
    out.push((path, name));
}

impl Source {
    /// Reads every file below `src` but the tests.
    pub fn read(src: &Path) -> Self {
        let (mut source, mut folders) = (Self::default(), vec![src.to_path_buf()]);
        while let Some(folder) = folders.pop() {
            for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
                if path.file_stem().is_some_and(|stem| stem == "tests") {
                    continue;
                } else if path.is_dir() {
                    folders.push(path);
                } else if path.extension().is_some_and(|extension| extension == "rs") {
                    let file = path.strip_prefix(src).unwrap().to_str().unwrap();
                    source.add(file, &fs::read_to_string(&path).unwrap());
                }
            }
        }
        source
    }

    /// Adds the file that lies at `file` below `src`.
    pub fn add(&mut self, file: &str, text: &str) {
        let names = file.trim_end_matches(".rs").split('/').filter(|name| !["mod", "lib"].contains(name));
        let module: Names = names.map(String::from).collect();
        self.scan(file, &module, text.parse().unwrap());
        self.modules.insert(module);
    }

    fn scan(&mut self, file: &str, module: &Names, stream: TokenStream) {
        let tokens: Vec<_> = stream.into_iter().collect();
        let mut tokens = &tokens[..];
        loop {
            match tokens {
                [] => return,
                [TokenTree::Group(attribute), rest @ ..]
                    if attribute.to_string().replace(' ', "") == "[cfg(test)]" =>
                {
                    let ends =
                        |token| is_block(token) || is_punct(Some(token), ';') || is_punct(Some(token), ',');
                    tokens = &rest[rest.iter().position(ends).map_or(rest.len(), |end| end + 1)..];
                }
                [TokenTree::Ident(word), TokenTree::Ident(name), TokenTree::Group(body), rest @ ..]
                    if word == "mod" =>
                {
                    self.scan(file, &[module.clone(), vec![name.to_string()]].concat(), body.stream());
                    tokens = rest;
                }
                [TokenTree::Ident(word), rest @ ..] => {
                    let (is_import, mut paths) = (word == "use", Vec::new());
                    if is_import {
                        tokens = rest;
                    }
                    take_paths(&mut tokens, Vec::new(), &mut paths);
                    for (path, name) in paths {
                        if is_import {
                            self.imports.insert((module.clone(), name), path.clone());
                        }
                        self.mentions.push(Mention { file: file.into(), module: module.clone(), path });
                    }
                }
                [other, rest @ ..] => {
                    if let TokenTree::Group(group) = other {
                        self.scan(file, module, group.stream());
                    }
                    tokens = rest;
                }
            }
        }
    }

    /// The module that defines what a `crate::` or `super::` path names, however often that is re-exported.
    pub fn target(&self, Mention { module, path, .. }: &Mention) -> Option<Names> {
        let is_relative = path.len() > 1 && ["crate", "super"].contains(&path[0].as_str());
        is_relative.then(|| self.resolve(module.clone(), path, 16))
    }

    fn resolve(&self, mut module: Names, path: &[String], hops: usize) -> Names {
        for (place, name) in path.iter().enumerate() {
            let child = [module.clone(), vec![name.clone()]].concat();
            match name.as_str() {
                "crate" => module.clear(),
                "super" => drop(module.pop()),
                "self" => {}
                _ if self.modules.contains(&child) => module = child,
                _ => {
                    let import = self.imports.get(&(module.clone(), name.clone())).filter(|_| hops > 0);
                    let Some(import) = import else { break };
                    return self.resolve(module, &[import, &path[place + 1..]].concat(), hops - 1);
                }
            }
        }
        module
    }
}
