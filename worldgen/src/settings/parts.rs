//! Templates as a settings file spells them: a list of parts, applied in order.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use chunkboard_voxel::{Block, NameError};
use serde::Deserialize;
use toml::Spanned;

use super::error::Fault;
use crate::Template;

type At = [i32; 3];

#[derive(Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub(super) enum Part {
    Set {
        at: At,
        block: Block,
    },
    Fill {
        from: At,
        to: At,
        block: Block,
    },
    HollowBox {
        from: At,
        to: At,
        block: Block,
    },
    Sphere {
        center: At,
        radius: u16,
        block: Block,
    },
    Cylinder {
        base: At,
        radius: u16,
        height: u16,
        block: Block,
    },
    Line {
        from: At,
        to: At,
        block: Block,
    },
    Chest {
        at: At,
        block: Option<Block>,
        loot: String,
    },
    Sign {
        at: At,
        block: Option<Block>,
        text: String,
    },
    Add {
        template: String,
        #[serde(default)]
        at: At,
    },
    File(PathBuf),
    Boulder {
        radius: u16,
    },
    Ruin {
        size: u16,
        height: u16,
    },
    Cabin {
        width: u16,
        depth: u16,
    },
    Well {
        radius: u16,
    },
    Hall {
        size: u16,
        height: u16,
    },
}

type Recipes = BTreeMap<String, Vec<Spanned<Part>>>;

/// How deep templates may be added to one another.
const MAX_NESTING: usize = 32;
/// The most blocks in all templates of one file. One that is added to another counts again.
const MAX_TOTAL: usize = 1 << 24;

struct Builder<'a> {
    recipes: &'a Recipes,
    folder: &'a Path,
    built: BTreeMap<String, Template>,
    /// The templates being built, outermost first.
    open: Vec<&'a str>,
    total: usize,
}

pub(super) fn build(recipes: Recipes, folder: &Path) -> Result<BTreeMap<String, Template>, Fault> {
    let mut builder =
        Builder { recipes: &recipes, folder, built: BTreeMap::new(), open: Vec::new(), total: 0 };
    recipes.keys().try_for_each(|name| builder.build(name))?;
    Ok(builder.built)
}

impl<'a> Builder<'a> {
    fn build(&mut self, name: &'a str) -> Result<(), Fault> {
        if self.built.contains_key(name) {
            return Ok(());
        }
        self.open.push(name);
        let mut template = Template::new().for_game();
        for part in &self.recipes[name] {
            let fault = |message| (Some(part.span()), format!("template \"{name}\" {message}"));
            if let Part::Add { template: inner, .. } = part.get_ref()
                && self.recipes.contains_key(inner)
            {
                if self.open.contains(&inner.as_str()) || self.open.len() > MAX_NESTING {
                    return Err(fault(format!(
                        "adds \"{inner}\" in a circle, or over {MAX_NESTING} deep"
                    )));
                }
                self.build(inner)?;
            }
            let before = template.len();
            template = self.apply(template, part.get_ref()).map_err(fault)?;
            let added = match part.get_ref() {
                Part::Add { template: inner, .. } => self.built.get(inner).map(Template::len),
                _ => None,
            };
            self.total += added.unwrap_or(template.len().saturating_sub(before));
            if self.total > MAX_TOTAL {
                return Err(fault(
                    "takes the file's templates over the limit of 16,777,216 blocks in all".into(),
                ));
            }
            template.problem().map_or(Ok(()), |problem| Err(fault(problem.into())))?;
        }
        self.open.pop();
        self.built.insert(name.into(), template);
        Ok(())
    }

    fn apply(&self, template: Template, part: &Part) -> Result<Template, String> {
        let named = |name| Block::named(name).unwrap_or_default();
        let whole = match *part {
            Part::Set { at, block } => return Ok(template.set(at, block)),
            Part::Fill { from, to, block } => return Ok(template.fill(from, to, block)),
            Part::HollowBox { from, to, block } => return Ok(template.hollow_box(from, to, block)),
            Part::Sphere { center, radius, block } => {
                return Ok(template.sphere(center, radius, block));
            }
            Part::Cylinder { base, radius, height, block } => {
                return Ok(template.cylinder(base, radius, height, block));
            }
            Part::Line { from, to, block } => return Ok(template.line(from, to, block)),
            Part::Chest { at, block, ref loot } => {
                return Ok(template.chest(at, block.unwrap_or(named("chest")), loot));
            }
            Part::Sign { at, block, ref text } => {
                return Ok(template.sign(at, block.unwrap_or(named("oak_sign")), text));
            }
            Part::Add { template: ref name, at } => {
                let known = self.recipes.keys().map(String::as_str).chain(Template::PRESETS);
                let inner = self.built.get(name).cloned().or_else(|| Template::preset(name));
                let inner = inner.ok_or_else(|| {
                    format!("adds an {}", NameError::unknown("template", name, known))
                })?;
                return Ok(template.add(&inner, at));
            }
            Part::File(ref path) => Template::from_file(self.folder.join(path))
                .map_err(|error| format!("needs {error}"))?,
            Part::Boulder { radius } => Template::boulder(radius),
            Part::Ruin { size, height } => Template::ruin(size, height),
            Part::Cabin { width, depth } => Template::cabin(width, depth),
            Part::Well { radius } => Template::well(radius),
            Part::Hall { size, height } => Template::hall(size, height),
        };
        Ok(template.add(&whole, [0; 3]))
    }
}
