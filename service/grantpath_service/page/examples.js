// Model-written proposals. The page offers those in the language of the model's taxonomy.
export const CHINESE = {
  法律与算法: {
    title: "云存储中个人信息的法律保护与加密算法",
    keywords: "侵权责任；立法；属性加密；访问控制",
    abstract:
      "考察侵权的归责原则、证明责任与司法裁判，提出刑法和民法上的立法建议；" +
      "设计基于属性加密的访问控制算法，并证明协议的安全性。",
    declared_codes: "0301",
  },
  建筑抗震: {
    title: "高层钢筋混凝土框架结构的抗震性能",
    keywords: "框架结构；钢筋混凝土；抗震性能；梁柱节点",
    abstract:
      "通过拟静力试验和有限元分析，研究钢筋混凝土框架梁柱节点在往复荷载下的承载力、延性与耗能，" +
      "提出高层建筑结构的抗震设计方法。",
  },
  代码填错: {
    title: "氮肥运筹对水稻产量与稻米品质的影响",
    keywords: "水稻；氮肥；产量；栽培",
    abstract: "以杂交粳稻品种为材料开展田间试验，比较不同施氮量和种植密度下的分蘖、灌浆与产量构成，提出高产优质的栽培方案。",
    declared_codes: "0702",
  },
};

export const ENGLISH = {
  "Genes and algorithms": {
    title: "Scalable learning algorithms for genetic variation",
    keywords: "machine learning; genomics; gene expression",
    abstract:
      "We design parallel graph algorithms and neural networks that find structural variants in plant genomes, " +
      "and test in the laboratory how these variants change gene expression and evolution.",
  },
  Bridges: {
    title: "Seismic design of precast concrete bridge piers",
    keywords: "earthquake engineering; concrete; shake table",
    abstract: "Shake-table tests and finite element models will show how precast piers fail in earthquakes.",
  },
};
