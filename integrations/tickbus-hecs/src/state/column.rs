//! The components of one type in one archetype, behind an interface that does not name the type.

use std::any::{TypeId, type_name};

use hecs::{Archetype, ColumnBatchBuilder, ColumnBatchType, Component};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::hasher::Hasher;

const HAS_IT: &str = "a column is read only from an archetype that has it";

/// What can be done with a registered component type.
#[derive(Clone, Copy, Debug)]
pub(super) struct ComponentType {
    pub(super) id: TypeId,
    pub(super) type_name: &'static str,
    pub(super) copy: fn(&Archetype) -> Box<dyn Column>,
    pub(super) hash: fn(&Archetype, &mut Hasher) -> postcard::Result<()>,
    pub(super) decode: fn(&str) -> Result<Box<dyn Column>, String>,
}

impl ComponentType {
    pub(super) fn of<T: Component + Clone + Serialize + DeserializeOwned>() -> Self {
        Self {
            id: TypeId::of::<T>(),
            type_name: type_name::<T>(),
            copy: |archetype| Box::new(archetype.get::<&T>().expect(HAS_IT).to_vec()),
            hash: |archetype, hasher| hasher.write(&*archetype.get::<&T>().expect(HAS_IT)),
            decode: |text| match ron::from_str::<Vec<T>>(text) {
                Ok(column) => Ok(Box::new(column)),
                Err(error) => Err(error.code.to_string()),
            },
        }
    }
}

/// A copy of a column.
pub(super) trait Column: Send + Sync {
    fn len(&self) -> usize;
    fn component(&self) -> TypeId;
    /// Becomes a copy of the archetype's column of the same type.
    fn read(&mut self, archetype: &Archetype);
    /// Overwrites that column, which is as long.
    fn write(&self, archetype: &Archetype);
    fn declare(&self, batch: &mut ColumnBatchType);
    fn fill(&self, batch: &ColumnBatchBuilder);
    /// As RON text, like a saved message, so that any format can pass over it without its type.
    fn encode(&self) -> Result<String, ron::Error>;
}

impl<T: Component + Clone + Serialize> Column for Vec<T> {
    fn len(&self) -> usize {
        Vec::len(self)
    }

    fn component(&self) -> TypeId {
        TypeId::of::<T>()
    }

    fn read(&mut self, archetype: &Archetype) {
        archetype.get::<&T>().expect(HAS_IT)[..].clone_into(self);
    }

    fn write(&self, archetype: &Archetype) {
        archetype.get::<&mut T>().expect(HAS_IT).clone_from_slice(self);
    }

    fn declare(&self, batch: &mut ColumnBatchType) {
        batch.add::<T>();
    }

    fn fill(&self, batch: &ColumnBatchBuilder) {
        let mut writer = batch.writer::<T>().expect("the column was declared");
        for component in self {
            assert!(writer.push(component.clone()).is_ok(), "a column has one row for each entity");
        }
    }

    fn encode(&self) -> Result<String, ron::Error> {
        ron::to_string(self)
    }
}
