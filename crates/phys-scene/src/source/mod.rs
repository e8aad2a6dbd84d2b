//! A scene's text and overrides.

mod explain;
mod idle;
mod links;
mod misfit;
mod tangled;

use std::{
    fmt::Write,
    path::{Path, PathBuf},
};

use phys_comm::Communicator;
use phys_world::Deformable;
use toml::{Table, Value, de::DeTable};

use crate::{
    FORMAT, Scene, SceneError, View, build,
    error::{printable, quote},
    fields::Fields,
    file, keys, ranks,
};

const LIMIT_IN_MIB: u64 = 64;
const MAX_NESTING: usize = 80;

/// Parsing takes about this many times the file's size.
const MEMORY_PER_BYTE: f64 = 60.0;

/// A scene file that parses as TOML, with any overrides.
#[derive(Clone, Debug)]
pub struct Source {
    origin: String,
    text: String,
    /// What the paths in it are relative to.
    folder: PathBuf,
    root: Table,
    /// The kind and name of each named table, in the order of the file. Ids follow this.
    order: Vec<[String; 2]>,
    overrides: Vec<Override>,
}

#[derive(Clone, Debug)]
struct Override {
    text: String,
    path: Vec<String>,
}

impl Source {
    /// Reads a scene file.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, SceneError> {
        let path = path.as_ref();
        let text = file::Reader::Disk
            .text(path, LIMIT_IN_MIB, MEMORY_PER_BYTE)
            .map_err(|error| SceneError::new(format!("cannot read {path:?}: {error}")))?;
        let text: String = file::lines(&text).flat_map(|(_, line)| [line, "\n"]).collect();
        let folder = path.parent().unwrap_or(path).to_owned();
        Ok(Self { folder, ..Self::parse(&path.display().to_string(), &text)? })
    }

    /// Takes a scene's text. Errors call it `origin`, and its paths start at the working directory.
    pub fn parse(origin: &str, text: &str) -> Result<Self, SceneError> {
        let origin = &printable(origin).replace('\n', "\\n");
        let malformed = |error: toml::de::Error| {
            let message = match error.message() {
                // The parser has this limit, but does not say what it is.
                message if message.contains("recurs") => {
                    &format!("it is nested deeper than the limit of {MAX_NESTING} levels")
                }
                message => message,
            };
            match error.span() {
                Some(span) => SceneError::at(message, origin, text, span),
                None => SceneError::new(format!("{message}\n --> {origin}")),
            }
        };
        let spanned = DeTable::parse(text).map_err(malformed)?;
        let mut named = Vec::new();
        for (kind, tables) in spanned.get_ref() {
            let names = tables.get_ref().as_table().into_iter().flat_map(|tables| tables.keys());
            named.extend(names.map(|name| {
                (name.span().start, [kind.get_ref().to_string(), name.get_ref().to_string()])
            }));
        }
        named.sort();
        drop(spanned);
        Ok(Self {
            origin: origin.clone(),
            text: text.to_owned(),
            folder: PathBuf::new(),
            root: text.parse().map_err(malformed)?,
            order: named.into_iter().map(|(_, name)| name).collect(),
            overrides: Vec::new(),
        })
    }

    /// Applies `PATH=VALUE`, such as `body.ball.velocity=[1,0,0]`. The value is TOML, or else a
    /// bare string. Tables on the path are made as needed, after those of the file.
    pub fn set(&mut self, assignment: &str) -> Result<(), SceneError> {
        let refuse =
            |reason: &str| SceneError::new(format!("cannot set {}: {reason}", quote(assignment)));
        let (path, text) = assignment
            .split_once('=')
            .ok_or_else(|| refuse("write PATH=VALUE, such as simulation.dt=0.01"))?;
        let path: Vec<_> =
            path.split('.').map(|key| key.trim().trim_matches('"').to_owned()).collect();
        let value = match text.trim().parse::<Value>() {
            Ok(value) => value,
            Err(error) if text.trim().starts_with(['[', '{', '"', '\'']) => {
                return Err(refuse(error.message()));
            }
            Err(_) => Value::from(text.trim()),
        };
        let Some((key, parents)) =
            path.split_last().filter(|_| path.len() <= 8 && !path.contains(&String::new()))
        else {
            return Err(refuse("write the path as keys between dots, such as body.ball.mass"));
        };
        // Only a whole kind of table, as in `body={…}`, can bring several names.
        let mut names: Vec<_> = match path.get(1) {
            Some(name) => vec![name],
            None => value.as_table().into_iter().flat_map(Table::keys).collect(),
        };
        let known = self.root.get(&path[0]);
        names.retain(|&name| known.is_none_or(|tables| tables.get(name).is_none()));
        let new: Vec<_> = names.into_iter().map(|name| [path[0].clone(), name.clone()]).collect();

        let mut table = &mut self.root;
        for parent in parents {
            let child = table.entry(parent).or_insert_with(|| Table::new().into());
            table = child
                .as_table_mut()
                .ok_or_else(|| refuse(&format!("{} is not a table", quote(parent))))?;
        }
        let replaced = table.insert(key.clone(), value);
        if parents.is_empty() && replaced.is_some() {
            let kept = &self.root[key];
            self.order.retain(|[kind, name]| kind != key || kept.get(name).is_some());
        }
        self.order.extend(new);
        self.overrides.push(Override { text: assignment.to_owned(), path });
        Ok(())
    }

    /// Checks everything, reads the meshes and tables, and makes the world.
    pub fn build(&self) -> Result<Scene, SceneError> {
        self.build_among(&Communicator::default())
    }

    /// Makes this rank's share of it.
    #[doc(hidden)]
    pub fn build_among(&self, comm: &Communicator) -> Result<Scene, SceneError> {
        self.build_with(file::Reader::Disk, comm)
    }

    pub(crate) fn build_with(
        &self,
        reader: file::Reader,
        comm: &Communicator,
    ) -> Result<Scene, SceneError> {
        let share = build::scene(&self.root, &self.order, &self.folder, reader, comm);
        ranks::assemble(comm, share.map_err(|fault| self.explain(&fault)), |scene| scene)
    }

    /// Reads only what may change in the middle of a run.
    pub(crate) fn rules(&self) -> Result<build::Rules, SceneError> {
        build::rules(&self.root, &self.order).map_err(|fault| self.explain(&fault))
    }

    pub(crate) fn view(&self) -> Result<View, SceneError> {
        View::read(&Fields::root(&self.root)).map_err(|fault| self.explain(&fault))
    }

    /// Writes the key in where it is off in `scene`. Left out, it meant that in the first release.
    pub(crate) fn spell_out_self_collision(&mut self, scene: &Scene) {
        let is_off = |&(_, entity): &(&str, _)| {
            scene.world.get::<&Deformable>(entity).is_ok_and(|own| !own.handling.self_collision)
        };
        for (name, _) in scene.softs().filter(is_off) {
            for kind in ["rope", "cloth", "jelly"] {
                let table =
                    self.root.get_mut(kind).and_then(|all| all.get_mut(name)?.as_table_mut());
                table
                    .into_iter()
                    .for_each(|table| _ = table.entry("self_collision").or_insert(false.into()));
            }
        }
    }

    /// What has been [set](Self::set), in order.
    pub fn overrides(&self) -> impl Iterator<Item = &str> {
        self.overrides.iter().map(|set| set.text.as_str())
    }

    /// The path of the latest override.
    pub(crate) fn last_set(&self) -> &[String] {
        self.overrides.last().map_or(&[], |set| &set.path)
    }

    /// A sentence for each setting that can have no effect, such as a material that nothing uses, for
    /// each solid whose pieces fit it poorly, and for each deformable that starts tangled.
    ///
    /// `scene` is the one that it built.
    pub fn warnings(&self, scene: &Scene) -> Vec<String> {
        let shapes = scene.shapes();
        let remarks = scene.remarks.iter().map(|remark| printable(remark)).collect();
        [
            self.idle_settings(scene, &shapes),
            remarks,
            misfit::warnings(&shapes),
            tangled::warnings(scene),
        ]
        .concat()
    }

    /// The scene as TOML, with its overrides applied and its paths absolute. It builds the same
    /// world from any folder.
    pub fn resolved(&self) -> String {
        let mut text = format!("format = {FORMAT}\n");
        let single = keys::SINGLE_TABLES
            .iter()
            .filter_map(|kind| Some((kind.name.to_owned(), self.root.get(kind.name)?)));
        let named = self.order.iter().filter(|[kind, _]| keys::is_named(kind));
        let named = named.filter_map(|[kind, name]| {
            Some((format!("{kind}.{name}"), self.root.get(kind)?.get(name)?))
        });
        for (header, table) in single.chain(named) {
            let _ = writeln!(text, "\n[{header}]");
            for (key, value) in table.as_table().into_iter().flatten() {
                let anchored = self.anchored(key, value);
                let _ = writeln!(text, "{key} = {}", anchored.as_ref().unwrap_or(value));
            }
        }
        text
    }

    /// `value` with an absolute path, if it names a file.
    fn anchored(&self, key: &str, value: &Value) -> Option<Value> {
        match key {
            "file" | "shapes" => {
                let path = std::path::absolute(self.folder.join(value.as_str()?)).ok()?;
                path.to_str().map(Value::from)
            }
            "cache" | "hull" | "solid" | "parts" => Some(self.anchored_within(value)),
            _ => None,
        }
    }

    fn anchored_within(&self, value: &Value) -> Value {
        let entry = |(key, own): (&String, &Value)| {
            (key.clone(), self.anchored(key, own).unwrap_or_else(|| own.clone()))
        };
        match value {
            Value::Table(table) => Value::Table(table.iter().map(entry).collect()),
            Value::Array(items) => {
                Value::Array(items.iter().map(|item| self.anchored_within(item)).collect())
            }
            _ => value.clone(),
        }
    }
}
