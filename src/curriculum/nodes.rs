//! Levels, nodes and items, numbered for the model.

use smallvec::SmallVec;
use xxhash_rust::xxh3::xxh3_64;

use super::{
    annotations::{Annotations, ItemPrior},
    prerequisites::Prerequisites,
};
use crate::types::{Id, Invalid, ItemId, NODE_SEPARATOR, Names, NodeId, Result, SkillsTable, Tag, TaskName};

/// The name of the coarsest level, and of its only node.
pub const OVERALL: &str = "overall";
/// The most levels that can run at once, `overall` among them.
pub const MAX_LEVELS: usize = 8;

/// A node's id and its level's depth; `overall` has depth 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Node {
    pub depth: u8,
    pub id: NodeId,
}

impl Node {
    pub const ROOT: Self = Self { depth: 0, id: NodeId(0) };
}

/// The root first, then by depth, and by name within a depth, so that no sum depends on the order of a table's rows.
pub(crate) type Nodes = SmallVec<Node, 4>;

/// An item with the nodes that a response to it counts toward.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Task {
    pub item: ItemId,
    pub nodes: Nodes,
    pub keys: Keys,
}

/// Hashes of an item's name and of its set of skills. Unlike numbers, they are the same in every state. None is 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, rkyv::Archive, rkyv::Serialize, rkyv::Deserialize)]
pub(crate) struct Keys {
    pub item: u32,
    pub skills: u32,
}

impl Keys {
    /// What comes before a student's first response.
    pub const NOTHING: Self = Self { item: 1, skills: 1 };

    fn of<'a>(names: impl IntoIterator<Item = &'a str>) -> u32 {
        names.into_iter().fold(0_u32, |sum, name| sum.wrapping_add(xxh3_64(name.as_bytes()) as u32)).max(2)
    }
}

#[derive(Clone, Debug)]
struct Item {
    nodes: Nodes,
    /// The skills table tags it, so a response's own tags are not needed.
    listed: bool,
    original: Option<ItemId>,
    scaffolds: Vec<ItemId>,
    prior: ItemPrior,
}

#[derive(Clone, Debug)]
struct Level {
    name: String,
    names: Names,
    nodes: Vec<Node>,
}

#[derive(Clone, Debug)]
struct NodeFacts {
    node: Node,
    number_in_level: usize,
    ancestors: Vec<Node>,
    /// The root, the ancestors and the node, ordered as an item's nodes are.
    path: Nodes,
    /// A coarser node's skills.
    skills: Vec<Node>,
    /// A skill's items.
    items: Vec<ItemId>,
    prerequisites: Prerequisites<Node>,
    confidence: Option<f32>,
}

/// Everything known about what is taught. It only grows: numbers never change their meaning.
#[derive(Clone, Debug)]
pub(crate) struct Curriculum {
    levels: Vec<Level>,
    nodes: Vec<NodeFacts>,
    item_names: Names<ItemId>,
    items: Vec<Item>,
}

impl Curriculum {
    /// `levels` are coarsest first, without `overall`, as `choose_levels` gives them.
    pub fn new(levels: &[String], table: &SkillsTable) -> Self {
        let names = std::iter::once(OVERALL).chain(levels.iter().map(String::as_str));
        let levels =
            names.map(|name| Level { name: name.into(), names: Names::default(), nodes: Vec::new() }).collect();
        let mut curriculum = Self { levels, nodes: Vec::new(), item_names: Names::default(), items: Vec::new() };
        curriculum.intern_node(0, OVERALL);
        curriculum.set_table(table);
        curriculum
    }

    /// Takes in a table's items and nodes, replacing the tags of the items that it lists.
    pub fn set_table(&mut self, table: &SkillsTable) {
        let depths: Vec<_> = table.levels.iter().map(|level| self.depth_of(level).filter(|&depth| depth > 0)).collect();
        self.items.iter_mut().for_each(|item| item.listed = false);
        for row in &table.rows {
            let item = self.intern_item(&row.item);
            let cells = depths.iter().zip(&row.nodes).filter(|(_, name)| !name.is_empty());
            let mut nodes: Nodes = cells.filter_map(|(&depth, name)| Some(self.intern_node(depth?, name))).collect();
            self.link(&nodes);
            if !nodes.is_empty() {
                if self.items[item].listed {
                    nodes.extend(self.item_nodes(item));
                }
                self.tag(item, self.ordered(nodes));
                self.items[item].listed = true;
            }
            self.set_original(item, row.scaffold_of.as_deref());
        }
        // A table is checked before it is stored. One that an earlier release stored may mean something else by them.
        let levels: Vec<String> = self.level_names().skip(1).map(Into::into).collect();
        self.annotate(&Annotations::of(table, &levels).unwrap_or_default());
    }

    fn annotate(&mut self, annotations: &Annotations) {
        for (item, name) in self.items.iter_mut().zip(self.item_names.iter()) {
            item.prior = annotations.items.get(name).copied().unwrap_or_default();
        }
        for skill in self.nodes_at(self.finest()).to_vec() {
            let (name, none) = (self.node_name(skill), Prerequisites::default());
            let Prerequisites { skills, depth } = annotations.prerequisites.get(name).unwrap_or(&none);
            let skills = skills.iter().filter_map(|name| self.find_node(skill.depth, name)).collect();
            let (confidence, facts) = (annotations.confidences.get(name).copied(), &mut self.nodes[skill.id]);
            (facts.prerequisites, facts.confidence) = (Prerequisites { skills, depth: *depth }, confidence);
        }
    }

    /// Numbers a task's item and nodes, adding those that are new. The table's tags come before a response's own.
    pub fn resolve(&mut self, name: &TaskName) -> Task {
        let item = self.intern_item(name.item);
        if !self.items[item].listed {
            let tags = name.tags.iter();
            let nodes: Nodes =
                tags.filter_map(|(level, node)| Some(self.intern_node(self.tag_depth(level)?, node))).collect();
            if !nodes.is_empty() {
                self.link(&nodes);
                self.tag(item, self.with_ancestors(nodes));
            }
        }
        self.set_original(item, name.scaffold_of);
        let nodes = self.items[item].nodes.clone();
        Task { item, keys: Keys { item: Keys::of([self.item_name(item)]), skills: self.skills_key(&nodes) }, nodes }
    }

    /// The key of the skills among some nodes.
    pub fn skills_key(&self, nodes: &[Node]) -> u32 {
        Keys::of(nodes.iter().filter(|node| node.depth == self.finest()).map(|&skill| self.node_name(skill)))
    }

    /// As [`Self::resolve`] for a query: nothing is added, so an unknown item has no number and unknown nodes drop out.
    pub fn look_up(&self, item: &str, tags: &[Tag]) -> (Option<ItemId>, Nodes) {
        let item = self.find_item(item);
        let own: Nodes = tags.iter().filter_map(|tag| self.find_node(self.tag_depth(&tag.level)?, &tag.node)).collect();
        match item.map(|item| &self.items[item]) {
            Some(known) if known.listed || own.is_empty() => (item, known.nodes.clone()),
            _ => (item, self.with_ancestors(own)),
        }
    }

    /// The number of levels, `overall` among them.
    pub fn level_count(&self) -> usize {
        self.levels.len()
    }

    pub fn finest(&self) -> u8 {
        (self.levels.len() - 1) as u8
    }

    pub fn level_name(&self, depth: u8) -> &str {
        &self.levels[usize::from(depth)].name
    }

    pub fn level_names(&self) -> impl ExactSizeIterator<Item = &str> {
        self.levels.iter().map(|level| level.name.as_str())
    }

    pub fn depth_of(&self, level: &str) -> Option<u8> {
        self.levels.iter().position(|known| known.name.eq_ignore_ascii_case(level)).map(|depth| depth as u8)
    }

    /// As [`Self::depth_of`], with an error that lists the levels.
    pub fn require_level(&self, level: &str) -> Result<u8> {
        self.depth_of(level).ok_or_else(|| {
            let known = self.level_names().collect::<Vec<_>>().join(", ");
            Invalid::UnknownLevel(level.into()).error(format!("there is no level {level:?}; the levels are {known}"))
        })
    }

    /// The depth at which a response's own tag counts, if any.
    pub fn tag_depth(&self, level: &str) -> Option<u8> {
        self.depth_of(level).or((level == Tag::SKILL).then(|| self.finest())).filter(|&depth| depth > 0)
    }

    pub fn node_count(&self) -> usize {
        self.nodes.len()
    }

    pub fn node(&self, id: NodeId) -> Node {
        self.nodes[id].node
    }

    /// A level's nodes in order of first appearance, which for a table is its authors' order.
    pub fn nodes_at(&self, depth: u8) -> &[Node] {
        &self.levels[usize::from(depth)].nodes
    }

    pub fn node_name(&self, node: Node) -> &str {
        self.levels[usize::from(node.depth)].names.get(self.nodes[node.id].number_in_level)
    }

    /// An item's skills as one cell. An untagged item, which has only the root, has none.
    pub fn skill_names(&self, skills: &[Node]) -> String {
        let mut names: Vec<&str> =
            skills.iter().filter(|node| node.depth > 0).map(|&node| self.node_name(node)).collect();
        names.sort_unstable();
        names.join(NODE_SEPARATOR)
    }

    pub fn find_node(&self, depth: u8, name: &str) -> Option<Node> {
        let level = &self.levels[usize::from(depth)];
        level.names.look_up(name).map(|number| level.nodes[number])
    }

    /// A name that several levels use means the coarsest.
    pub fn require_node(&self, name: &str) -> Result<Node> {
        (0..=self.finest()).find_map(|depth| self.find_node(depth, name)).ok_or_else(|| {
            Invalid::UnknownNode(name.into())
                .error(format!("there is no node or skill {name:?}; spell it as the skills table does"))
        })
    }

    /// The same, but a skill of that name comes first.
    pub fn require_skill_or_node(&self, name: &str) -> Result<Node> {
        self.find_node(self.finest(), name).map_or_else(|| self.require_node(name), Ok)
    }

    /// One text for some nodes, which outlasts their numbers. It lists a unit's skills too, in case the unit goes.
    pub fn key_of(&self, nodes: &[Node]) -> String {
        let units = nodes.iter().filter(|node| (1..self.finest()).contains(&node.depth));
        nodes
            .iter()
            .chain(units.flat_map(|&unit| self.skills_under(unit)))
            .flat_map(|&node| [self.level_name(node.depth), self.node_name(node)])
            .collect::<Vec<_>>()
            .join("\0")
    }

    /// Those that are still there. One whose level has gone is looked for on the others.
    pub fn nodes_of_key(&self, key: &str) -> Vec<Node> {
        let find = |(level, name)| match self.depth_of(level) {
            Some(depth) => self.find_node(depth, name),
            None => (0..=self.finest()).rev().find_map(|depth| self.find_node(depth, name)),
        };
        names_in_key(key).filter_map(find).collect()
    }

    /// The coarser nodes, root aside, that share a row with `node`. Where levels do not nest, a depth has several.
    pub fn ancestors(&self, node: Node) -> &[Node] {
        &self.nodes[node.id].ancestors
    }

    /// The root, the node's ancestors, and the node.
    pub fn path(&self, node: Node) -> &[Node] {
        &self.nodes[node.id].path
    }

    /// The skills that lie under a coarser node.
    pub fn skills_under(&self, node: Node) -> &[Node] {
        if node == Node::ROOT { self.nodes_at(self.finest()) } else { &self.nodes[node.id].skills }
    }

    /// The same for a node of any level. A skill stands for itself.
    pub fn skills_of(&self, node: Node) -> impl Iterator<Item = Node> {
        let (own, under) =
            if node.depth == self.finest() { (Some(node), &[][..]) } else { (None, self.skills_under(node)) };
        own.into_iter().chain(under.iter().copied())
    }

    /// A skill's items, scaffolds aside. Without levels, every item is the root's.
    pub fn originals_of(&self, skill: Node) -> impl Iterator<Item = ItemId> {
        self.nodes[skill.id].items.iter().copied().filter(|&item| self.original(item).is_none())
    }

    pub fn prerequisites(&self, skill: Node) -> &[Node] {
        &self.nodes[skill.id].prerequisites.skills
    }

    /// The length of a skill's longest chain of prerequisites.
    pub fn chain_length(&self, skill: Node) -> u32 {
        self.nodes[skill.id].prerequisites.depth
    }

    /// How sure a skill's mastery must be, if its authors say.
    pub fn confidence(&self, skill: Node) -> Option<f32> {
        self.nodes[skill.id].confidence
    }

    pub fn has_item(&self, item: ItemId) -> bool {
        item.index() < self.items.len()
    }

    pub fn item_prior(&self, item: ItemId) -> ItemPrior {
        self.items[item].prior
    }

    pub fn item_count(&self) -> usize {
        self.items.len()
    }

    pub fn item_name(&self, item: ItemId) -> &str {
        self.item_names.get(item)
    }

    pub fn find_item(&self, name: &str) -> Option<ItemId> {
        self.item_names.look_up(name)
    }

    /// An item's nodes in the table, or else the last that responses gave it. Only the root, if it is untagged.
    pub fn item_nodes(&self, item: ItemId) -> &[Node] {
        &self.items[item].nodes
    }

    pub fn original(&self, item: ItemId) -> Option<ItemId> {
        self.items[item].original
    }

    pub fn scaffolds(&self, item: ItemId) -> &[ItemId] {
        &self.items[item].scaffolds
    }

    pub fn intern_item(&mut self, name: &str) -> ItemId {
        let item = self.item_names.intern(name);
        if item.index() == self.items.len() {
            let nodes = Nodes::from([Node::ROOT]);
            self.items.push(Item {
                nodes,
                listed: false,
                original: None,
                scaffolds: Vec::new(),
                prior: ItemPrior::default(),
            });
            if self.finest() == 0 {
                self.nodes[0].items.push(item);
            }
        }
        item
    }

    pub fn intern_node(&mut self, depth: u8, name: &str) -> Node {
        let level = &mut self.levels[usize::from(depth)];
        let number_in_level = level.names.intern(name);
        if number_in_level == level.nodes.len() {
            let node = Node { depth, id: NodeId::at(self.nodes.len()) };
            level.nodes.push(node);
            let path = [Node::ROOT].into_iter().chain((depth > 0).then_some(node)).collect();
            let (ancestors, skills, items, prerequisites, confidence) = Default::default();
            self.nodes.push(NodeFacts {
                node,
                number_in_level,
                ancestors,
                path,
                skills,
                items,
                prerequisites,
                confidence,
            });
        }
        level.nodes[number_in_level]
    }

    fn set_original(&mut self, scaffold: ItemId, original: Option<&str>) {
        let Some(original) = original.map(|name| self.intern_item(name)) else { return };
        if original != scaffold && self.original(scaffold).is_none() {
            self.items[scaffold].original = Some(original);
            self.items[original].scaffolds.push(scaffold);
        }
    }

    fn tag(&mut self, item: ItemId, nodes: Nodes) {
        let (old, finest) = (std::mem::replace(&mut self.items[item].nodes, nodes.clone()), self.finest());
        for skill in old.iter().filter(|node| node.depth == finest && !nodes.contains(node)) {
            self.nodes[skill.id].items.retain(|&other| other != item);
        }
        for skill in nodes.iter().filter(|node| node.depth == finest && !old.contains(node)) {
            self.nodes[skill.id].items.push(item);
        }
    }

    /// Records that nodes were named together.
    fn link(&mut self, together: &[Node]) {
        for &node in together {
            for &coarser in together.iter().filter(|other| other.depth < node.depth) {
                if !self.ancestors(node).contains(&coarser) {
                    let path = self.ordered(self.path(node).iter().copied().chain([coarser]).collect());
                    let facts = &mut self.nodes[node.id];
                    facts.ancestors.push(coarser);
                    facts.path = path;
                    if node.depth == self.finest() {
                        self.nodes[coarser.id].skills.push(node);
                    }
                }
            }
        }
    }

    /// Fills each level that `own` leaves out with the first known ancestor of each node.
    fn with_ancestors(&self, own: Nodes) -> Nodes {
        let mut nodes = own.clone();
        for depth in (1..self.finest()).filter(|&depth| own.iter().all(|node| node.depth != depth)) {
            nodes.extend(
                own.iter().filter_map(|&node| self.ancestors(node).iter().find(|up| up.depth == depth)).copied(),
            );
        }
        self.ordered(nodes)
    }

    fn ordered(&self, mut nodes: Nodes) -> Nodes {
        nodes.push(Node::ROOT);
        nodes.sort_by_key(|&node| (node.depth, self.node_name(node)));
        nodes.dedup();
        nodes
    }
}

/// The levels and nodes of [`Curriculum::key_of`].
pub(crate) fn names_in_key(key: &str) -> impl Iterator<Item = (&str, &str)> {
    key.split('\0').step_by(2).zip(key.split('\0').skip(1).step_by(2))
}
